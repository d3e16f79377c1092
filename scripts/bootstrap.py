"""Sets up .venv from uv.lock with nothing but Python. Run by itself, it installs the development tools too."""

import fcntl
import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this file runs on whatever `python3` is
    sys.exit(f"Streetdesk needs Python 3.11 or newer, not {sys.version.split()[0]}. Try: python3.11 {sys.argv[0]}")

import tomllib

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def set_up(*, dev: bool, benchmark: bool = False) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # unwinding ends the installer too
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (VENV / "bin" / ("pytest" if dev else "streetdesk")).exists():
            print(f"Installing Python packages into {VENV} (once)", file=sys.stderr)
        if not (VENV / "bin/python").exists():
            venv.create(VENV, symlinks=True, clear=True)
        # --inexact removes nothing, so the demo leaves the development tools alone.
        command = [_uv(), "sync", "--quiet", "--frozen", "--inexact", *([] if dev else ["--no-dev"])]
        command += ["--group", "benchmark"] if benchmark else []
        environment = dict(os.environ, VIRTUAL_ENV=str(VENV), UV_PROJECT_ENVIRONMENT=str(VENV))
        _run(command, cwd=ROOT, env=environment)


def become(program: str, *arguments: str) -> None:
    # uv installs no bytecode. If Python may not keep any either, every process compiles Django and Celery anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    path = VENV / "bin" / program
    os.execv(path, [path, *arguments])


def _uv() -> str:
    if found := shutil.which("uv", path=os.pathsep.join([str(VENV / "uv/bin"), *os.get_exec_path()])):
        return found
    packages = {package["name"]: package for package in tomllib.loads((ROOT / "uv.lock").read_text())["package"]}
    with tempfile.TemporaryDirectory() as scratch:
        # Debian's Python comes with neither pip nor ensurepip. pip also runs straight from its wheel.
        pip = ["-m", "pip"] if importlib.util.find_spec("pip") else [f"{_download(packages['pip'], scratch)}/pip"]
        options = ["--quiet", "--disable-pip-version-check", "--upgrade", "--target", str(VENV / "uv")]
        environment = dict(os.environ, PIP_ROOT_USER_ACTION="ignore", PIP_USER="0", PIP_REQUIRE_VIRTUALENV="0")
        _run([sys.executable, *pip, "install", *options, f"uv=={packages['uv']['version']}"], env=environment)
    return str(VENV / "uv/bin/uv")


def _download(package: dict, directory: str) -> Path:
    from urllib.request import urlretrieve

    wheel = package["wheels"][0]
    path = Path(directory, "package.whl")
    try:
        urlretrieve(wheel["url"], path)
    except OSError as error:
        sys.exit(f"Could not download {wheel['url']}: {error}")
    if wheel["hash"] != "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest():
        sys.exit(f"{wheel['url']} does not match its hash in uv.lock.")
    return path


def _run(command: list[str], **options: object) -> None:
    if subprocess.run(command, **options).returncode:
        sys.exit("Could not install the Python packages; the cause is above.")


if __name__ == "__main__":
    set_up(dev=True)
