from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from portal.backups import procedure


class Command(BaseCommand):
    help = "Writes the database and the photos to one file. Streetdesk can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with procedure.explained():
            count = procedure.back_up(file)
        self.stdout.write(f"Wrote {file} ({file.stat().st_size:,} bytes): the database and {count:,} stored file(s).")
        self.stdout.write("It holds personal data and password hashes, and is not encrypted.")
