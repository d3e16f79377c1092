import os
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from intake.agents import calls, server


class Command(BaseCommand):
    help = (
        "Serves the tools for agents over the Model Context Protocol: on standard input and output, "
        f"under the token in {calls.TOKEN_VARIABLE}; or with --port over HTTP, under each caller's bearer token."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, metavar="N", help="serve Streamable HTTP at /mcp")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")

    def handle(self, *args: Any, port: int | None, host: str, **options: Any) -> None:
        if port is not None:
            if not 0 < port < 65536:
                raise CommandError("--port must be between 1 and 65535.")
            self.stdout.write(f"Serving MCP at http://{host}:{port}/mcp")
            server.serve_http(host, port)
            return
        secret = os.environ.get(calls.TOKEN_VARIABLE, "").strip()
        if not secret:
            raise CommandError(f"Set {calls.TOKEN_VARIABLE} to the agent's token, or use --port.")
        if not calls.is_current(secret):
            raise CommandError(f"The token in {calls.TOKEN_VARIABLE} is unknown, expired or revoked.")
        server.build().run("stdio")
