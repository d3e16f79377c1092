"""Many cases: the queue, checking them again together, and unmatched receipts."""
