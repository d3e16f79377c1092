"""The embedded local stack: a state folder, the servers that belong to it, and the demo that runs on them."""


class LocalError(Exception):
    """Something the person at the terminal can put right. It is shown as it stands, with no traceback."""
