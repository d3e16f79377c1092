"""The `streetdesk` command."""

import os
import signal
import sys
from importlib import import_module

from portal.local import LocalError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
    arguments = ["demo", "--help"] if sys.argv[1:3] == ["help", "demo"] else sys.argv[1:] or ["help"]
    try:
        # Either takes a while to load, and Ctrl-C meanwhile should not print a traceback.
        if arguments[0] == "demo":
            import_module("portal.demo.stack").main(arguments[1:])
        else:
            import_module("portal.local.commands").main(arguments)
    except LocalError as error:
        sys.exit(f"streetdesk: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
