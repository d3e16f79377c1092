"""The assistant in Django: what it learns from, and the suggestions that it makes. It never writes to the ledger."""
