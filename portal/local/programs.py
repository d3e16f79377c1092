"""PostgreSQL and Valkey, installed from conda-forge on first use into a cache that all of a user's folders share."""

import asyncio
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from portal.local import LocalError
from portal.local.system import locked

# A data directory can be read only by the major version that made it.
PACKAGES = ["postgresql 18.*", "valkey-server >=8"]
PREFIX = "servers-18"


def program(name: str) -> Path:
    """The path of `postgres`, `pg_dump`, `valkey-server` or another of the packages' programs."""
    cache = _cache()
    prefix = cache / PREFIX
    complete = prefix / "complete"
    if not complete.exists():
        with locked(cache / "install.lock") as lock:
            if not complete.exists():
                _install(prefix, lock.fileno())
                complete.touch()
    return prefix / "bin" / name


def _cache() -> Path:
    if chosen := os.environ.get("STREETDESK_CACHE"):
        cache = Path(chosen).resolve()
    elif os.geteuid() == 0:
        cache = Path("/var/cache/streetdesk")  # PostgreSQL's user could not reach programs in root's home
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "streetdesk"

    advice = "Set STREETDESK_CACHE to another folder."
    try:
        if not cache.exists():
            cache.mkdir(mode=0o755, parents=True, exist_ok=True)
            cache.chmod(0o755)
    except OSError as error:
        raise LocalError(f"Cannot make the cache {cache}: {error.strerror}. {advice}") from error
    status = cache.stat()
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise LocalError(f"Another user could change the programs in {cache}, so they are not run. {advice}")
    if os.geteuid() == 0:
        for parent in (cache, *cache.parents):
            if not parent.stat().st_mode & stat.S_IXOTH:
                raise LocalError(f"Under root PostgreSQL runs as another user, who cannot enter {parent}. {advice}")
    return cache


def _install(prefix: Path, lock: int) -> None:
    print(f"Installing PostgreSQL and Valkey from conda-forge into {prefix.parent} (once)", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    # A process of its own can be interrupted at any point, and can have its own umask. It keeps the lock if we die.
    command = [sys.executable, "-P", "-m", __name__, str(prefix)]
    done = subprocess.run(command, capture_output=True, text=True, umask=0o022, pass_fds=[lock])
    if done.returncode:
        raise LocalError(
            f"Could not install PostgreSQL and Valkey from conda-forge: {done.stderr.strip()}\n"
            "Check the network, or set DATABASE_URL and REDIS_URL to use servers of your own."
        )


async def _download(prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix / "downloads"
    gateway = Gateway(cache_dir=downloads / "index")
    records = await solve(["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads, ignore_errors=True)


if __name__ == "__main__":
    try:
        asyncio.run(_download(Path(sys.argv[1])))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error))
