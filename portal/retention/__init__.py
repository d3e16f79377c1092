"""Erases what people said and who they are: after a period, or at a caller's request. It spans intake and recovery."""
