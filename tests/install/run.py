"""Installs draftjury outside the checkout, from a wheel and from a git URL, and runs its demo there.

Each argument is a further Python on which to try the wheel.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def try_install(python, source):
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments):
            return subprocess.run(
                [program, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE
            ).stdout

        call(python, "-m", "venv", "env")
        call(f"{folder}/env/bin/pip", "install", "--quiet", source)
        command = f"{folder}/env/bin/draftjury"
        board = json.loads(call(command, "demo", "here", "--json"))
        assert board["rows"][0]["writer"] == "careful"
        call(command, "verify", "--project", "here")
        call(command, "report", "--project", "here")
        print(f"The demo runs from {source} on {call(python, '--version').decode().strip()}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as built:
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", built, ROOT], check=True)
        [wheel] = Path(built).glob("*.whl")
        for python in (sys.executable, *sys.argv[1:]):
            try_install(python, str(wheel))
    try_install(sys.executable, f"git+{ROOT.as_uri()}")
