"""Runs this folder's tests against a real llama.cpp server: `make test-local-model`.

It takes `llama-server` from PATH, or installs conda-forge's with micromamba. The first run also downloads a
270 MB model. Further arguments go to pytest.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
import venv
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1] / ".venv-local-model"
MODEL = HOME / "smollm2.gguf"
CONVERTER_PACKAGES = ["gguf", "huggingface_hub", "ml_dtypes", "safetensors"]
SERVER_OPTIONS = {"alias": MODEL.stem, "host": "127.0.0.1", "ctx-size": 2048, "parallel": 1, "threads": 1}


def find_server():
    prefix = HOME / "llama.cpp"
    if found := shutil.which("llama-server") or shutil.which(prefix / "bin" / "llama-server"):
        return found
    if not shutil.which("micromamba"):
        sys.exit("Put llama.cpp's llama-server on PATH, or micromamba so that it can be installed.")
    install = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"]
    subprocess.run([*install, "llama.cpp=*=cpu*"], check=True)
    return prefix / "bin" / "llama-server"


def fetch_model():
    python = HOME / "bin" / "python"
    venv.create(HOME, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *CONVERTER_PACKAGES], check=True)
    subprocess.run([python, HERE / "convert.py", MODEL], check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def comes_up(server, address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), opener.open(f"{address}/health", timeout=5):
            return True
        time.sleep(0.2)
    return False


def main():
    program = find_server()
    if not MODEL.exists():
        fetch_model()
    port, log = free_port(), HOME / "server.log"
    address = f"http://127.0.0.1:{port}"
    options = {"model": MODEL, "port": port, "chat-template-file": HERE / "chat.jinja", **SERVER_OPTIONS}
    command = [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            if not comes_up(server, address):
                return f"The server did not start. See {log}."
            env = {**os.environ, "DRAFTJURY_LOCAL_MODEL_URL": f"{address}/v1"}
            return subprocess.call([sys.executable, "-m", "pytest", HERE, *sys.argv[1:]], env=env)
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
