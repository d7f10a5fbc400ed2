"""Make .venv match a lock file, with nothing but Python to start from."""

import os
import shutil
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = "Scripts" if os.name == "nt" else "bin"


def run(*command: object) -> None:
    if subprocess.run([str(part) for part in command], stdout=sys.stderr, cwd=ROOT).returncode:
        sys.exit("teamlore: the installation failed; the lines above say why.")


def find_uv() -> str:
    """uv installs in seconds, and finds another Python if this one is too old or too new."""
    home = ROOT / ".uv"
    if not (found := shutil.which("uv") or shutil.which("uv", path=home / BIN)):
        venv.create(home, with_pip=True)
        run(home / BIN / "python", "-m", "pip", "install", "--quiet", "uv<1")
    return found or str(home / BIN / "uv")


def install(lock: str) -> Path:
    """Returns the folder of the environment's programs."""
    environment = ROOT / ".venv"
    stamp = environment / f"{lock}.installed"
    inputs = (ROOT / lock).read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = sha256(inputs).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        print("Installing teamlore into .venv", file=sys.stderr)
        uv = find_uv()
        if not (environment / "pyvenv.cfg").exists():
            python = sys.executable if (3, 11) <= sys.version_info < (3, 15) else ">=3.11,<3.15"
            run(uv, "venv", "--quiet", "--python", python, environment)
        options = ("--quiet", "--compile-bytecode", "--python", environment)
        run(uv, "pip", "install", *options, "--requirement", lock, "--editable", ".")
        stamp.write_text(wanted)
    return environment / BIN


def hand_over(program: Path, *arguments: str) -> None:
    """Become the program, so that it gets the signals. Windows can only wait for it."""
    if os.name != "nt":
        os.execv(program, [program, *arguments])
    try:
        sys.exit(subprocess.run([program, *arguments]).returncode)
    except KeyboardInterrupt:
        sys.exit(130)
