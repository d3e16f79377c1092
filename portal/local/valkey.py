"""The embedded Valkey. It only wakes workers, so it keeps nothing on disk."""

from pathlib import Path

import redis

from portal.local.programs import program
from portal.local.system import HOST, write_private


def redis_url(port: int, password: str) -> str:
    return f"redis://:{password}@{HOST}:{port}/0"


def command(config: Path, port: int, password: str, server: str | None = None) -> list[str]:
    """Write the configuration, which keeps the password out of the process list, and return the command."""
    write_private(config, f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\n')
    return [server or str(program("valkey-server")), str(config)]


def answers(url: str) -> bool:
    try:
        with redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
