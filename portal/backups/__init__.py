"""Backups of the database and the photos, made and restored with PostgreSQL's own programs."""


class BackupError(Exception):
    """Something the person at the terminal can put right."""
