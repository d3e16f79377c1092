"""The default assistant's core. It suggests and never decides, and it knows nothing of Django or the ledger."""
