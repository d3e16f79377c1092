"""What an agent's client sees."""


class Refused(Exception):
    """A tool's result was an error."""
