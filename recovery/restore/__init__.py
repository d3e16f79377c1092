"""The fence: a restored or copied ledger has forgotten what it sent, so it sends nothing until an admin says so."""
