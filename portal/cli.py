"""The `streetdesk` command."""

import os
import signal
import sys

from portal.local import LocalError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
    arguments = sys.argv[1:] or ["help"]
    try:
        # These take a while to load, and Ctrl-C meanwhile should not print a traceback.
        from portal.local import commands, demo

        if arguments[:2] == ["help", "demo"]:
            demo.main(["--help"])
        elif arguments[0] == "demo":
            demo.main(arguments[1:])
        elif arguments[0] in ("help", "version", "--version") or {"-h", "--help"} & set(arguments):
            commands.explain(arguments)
        else:
            commands.run(arguments)
    except LocalError as error:
        sys.exit(f"streetdesk: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
