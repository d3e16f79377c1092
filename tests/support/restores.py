"""Backing up and fencing."""

import io
import os
import subprocess
from urllib.parse import urlsplit

from django.core.management import call_command
from django.db import connection

from portal.local.programs import program


def url_of(database=None):
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=database or connection.settings_dict["NAME"]).geturl()


def run(name, *arguments):
    subprocess.run([program(name), *arguments], check=True)


def back_up_plainly(file):
    run("pg_dump", "--format=custom", f"--file={file}", url_of())


def fence(*arguments):
    output = io.StringIO()
    call_command("fence", *arguments, stdout=output)
    return output.getvalue()
