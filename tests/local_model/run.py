"""Runs this folder's tests against a real llama.cpp server: `python tests/local_model/run.py`.

The first run installs the server and downloads a 270 MB model. Further arguments go to pytest.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1] / ".venv-local-model"
PYTHON = HOME / ("Scripts" if os.name == "nt" else "bin") / "python"
PACKAGES = ["xllamacpp>=2026.10", "gguf", "huggingface_hub", "ml_dtypes", "safetensors"]


def install():
    if not (HOME / "pyvenv.cfg").exists():
        venv.create(HOME, with_pip=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)


def run_tests(address):
    command = [sys.executable, "-m", "pytest", HERE, *sys.argv[1:]]
    return subprocess.call(command, env={**os.environ, "DRAFTJURY_LOCAL_MODEL_URL": f"{address}/v1"})


def main():
    install()
    log = HOME / "server.log"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # Leaving this block closes the server's input, which stops it.
    with (
        log.open("w") as errors,
        subprocess.Popen([PYTHON, HERE / "server.py", HOME], stderr=errors, **pipes) as server,
    ):
        address = server.stdout.readline().strip()
        return run_tests(address) if address else f"The server did not start. See {log}."


if __name__ == "__main__":
    sys.exit(main())
