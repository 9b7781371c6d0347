"""Install what is missing into .venv, then start benchkit.

python start.py             open the app (--port N and --no-browser may follow)
python start.py test        run the tests (pytest's own arguments may follow)
python start.py COMMAND     any benchkit command, such as: table accuracy
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def works(*arguments: str) -> bool:
    try:
        return subprocess.run([str(PYTHON), *arguments], capture_output=True).returncode == 0
    except OSError:
        return False


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def make_venv() -> None:
    """Also where an earlier start was interrupted, or its Python has since been removed."""
    if works("-c", "import pip") or works("-m", "ensurepip"):
        return
    tell("Making a private Python environment in .venv ...")
    if not works("-c", "pass"):
        shutil.rmtree(VENV, ignore_errors=True)
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
        sys.exit(
            "Python could not make .venv. Check that you may write to this folder. On Debian or "
            "Ubuntu, first run: sudo apt install python3-venv"
        )


def install(name: str, lists: "list[str]", arguments: "list[str]") -> None:
    """Only if the lists have changed or the folder has moved: a second start needs no network."""
    stamp = VENV / f"benchkit-{name}.stamp"
    contents = [os.fsencode(ROOT), *((ROOT / file).read_bytes() for file in lists)]
    wanted = hashlib.sha256(b"".join(contents)).hexdigest()
    if stamp.exists() and stamp.read_text(encoding="ascii") == wanted:
        return
    tell(f"Installing what the {name} needs. This takes a few minutes, once ...")
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call(pip + arguments, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. Check the internet connection, then start again.")
    stamp.write_text(wanted, encoding="ascii")


def hand_over(*arguments: str) -> None:
    command = [str(PYTHON), "-m", *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and ends in order
    sys.exit(subprocess.call(command))


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is run by whichever Python is there
        sys.exit("benchkit needs Python 3.11 or newer. Get it from https://www.python.org.")
    make_venv()
    install("app", ["requirements.txt", "pyproject.toml"], ["--editable", "."])
    if arguments[:1] == ["test"]:
        install("test suite", ["requirements-dev.txt"], ["-r", "requirements-dev.txt"])
        os.chdir(ROOT)
        hand_over("pytest", *arguments[1:])
    if not arguments or arguments[0].startswith(("--port", "--no-browser")):
        arguments = ["app", *arguments]
    hand_over("benchkit", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Stopped. Start again to go on.")
