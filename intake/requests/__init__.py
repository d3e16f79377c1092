"""After submission: the list, the status page, search, callers and the phone script."""
