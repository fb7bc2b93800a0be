"""Runs this folder's tests against real llama.cpp and Ollama servers: `make test-local-model`.

It takes `llama-server` and `ollama` from PATH, or installs conda-forge's with micromamba. The first run also
downloads a 270 MB model. Further arguments go to pytest.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE.parents[1] / ".venv-local-model"
MODEL = HOME / "smollm2.gguf"
CONVERTER_PACKAGES = ["gguf", "huggingface_hub", "ml_dtypes", "safetensors"]
# Not a power of two, which could be recognised without the server's help.
CONTEXT = 768
OLLAMA_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)
OPENING = "The level is "


def find_program(name, package):
    prefix = HOME / package
    if found := shutil.which(name) or shutil.which(prefix / "bin" / name):
        return found
    if not shutil.which("micromamba"):
        sys.exit(f"Put {name} on PATH, or micromamba so that it can be installed.")
    install = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"]
    subprocess.run([*install, f"{package}=*=cpu*"], check=True)
    return prefix / "bin" / name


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
        with suppress(OSError), opener.open(address, timeout=5):
            return True
        time.sleep(0.2)
    return False


@contextmanager
def serving(command, health, env=None):
    log = HOME / f"{Path(command[0]).name}.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as server:
        try:
            if not comes_up(server, health):
                sys.exit(f"The server did not start. See {log}.")
            yield
        finally:
            server.terminate()


@contextmanager
def llama_cpp():
    port = free_port()
    options = {"model": MODEL, "alias": MODEL.stem, "host": "127.0.0.1", "port": port, "ctx-size": CONTEXT}
    options |= {"parallel": 1, "threads": 1, "chat-template-file": HERE / "chat.jinja"}
    words = (word for name, value in options.items() for word in (f"--{name}", str(value)))
    with serving([find_program("llama-server", "llama.cpp"), *words], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama():
    """It also serves the model as "begun", whose answers begin with `OPENING`."""
    program, host, recipe = find_program("ollama", "ollama"), f"127.0.0.1:{free_port()}", HOME / "Modelfile"
    settings = {"HOST": host, "MODELS": HOME / "models", "NO_CLOUD": 1, "CONTEXT_LENGTH": CONTEXT}
    env = {
        **os.environ,
        "HOME": str(HOME),
        **{f"OLLAMA_{name}": str(each) for name, each in settings.items()},
    }
    with serving([program, "serve"], f"http://{host}", env):
        for name, opening in ((MODEL.stem, ""), ("begun", OPENING)):
            template = f'TEMPLATE """{OLLAMA_TEMPLATE}{opening}"""'
            recipe.write_text(f"FROM {MODEL}\n{template}\nPARAMETER num_thread 1\n")
            subprocess.run([program, "create", name, "-f", recipe], env=env, check=True, capture_output=True)
        yield f"http://{host}/v1"


def main():
    if not MODEL.exists():
        fetch_model()
    with llama_cpp() as first, ollama() as second:
        env = {**os.environ, "DRAFTJURY_LLAMA_CPP_URL": first, "DRAFTJURY_OLLAMA_URL": second}
        return subprocess.call([sys.executable, "-m", "pytest", HERE, *sys.argv[1:]], env=env)


if __name__ == "__main__":
    sys.exit(main())
