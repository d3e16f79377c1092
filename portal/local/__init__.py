"""The embedded local stack: a state folder, and the servers that belong to it."""


class LocalError(Exception):
    """Something the person at the terminal can put right. It is shown as it stands, with no traceback."""
