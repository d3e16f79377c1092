"""Suggestions, and what they are learnt from. The assistant never writes to the ledger."""
