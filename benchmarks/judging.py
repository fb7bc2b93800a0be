"""`draftjury run` on 300 drafts and 3 judges, against Inspect AI: `python -m benchmarks.judging`.

It needs `make benchmarks-setup`. Both talk to the loopback server, whose own CPU time is not counted.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.judging_project import KEYS, draftjury, verdict, write_project
from benchmarks.projects import process_cost
from tests.providers.loopback import Loopback
from tests.providers.wire_requests import FIELDS

HERE = Path(__file__).parent
PANELS = {
    "three compatible": ("compatible", "compatible", "compatible"),
    "Anthropic, OpenAI, compatible": ("anthropic", "openai", "compatible"),
}
CONCURRENCY = 20


class Lenient(Loopback):
    """Also takes the fields that only Inspect AI sends."""

    def admit(self, wire, body, headers):
        if "output_format" in body:
            body["output_config"] = {"format": body["output_format"]}
        known = FIELDS[wire].split() if wire in FIELDS else body
        return super().admit(wire, {name: body[name] for name in known if name in body}, headers)


def panel(server, providers, concurrency):
    models = [{"model": f"judge-{n}"} if each == "compatible" else {} for n, each in enumerate(providers)]
    return [
        server.settings(provider, name=f"judge-{n}", concurrency=concurrency, **models[n])
        for n, provider in enumerate(providers)
    ]


def compare(folder, providers, rival):
    """What draftjury and Inspect AI each used, and the number of judgments."""
    prompt, answered = {}, []

    def answer(seen):
        answered.append(seen.model)
        if not prompt:
            system = seen.text.partition(seen.parts[0])[0]
            prompt.update(system=system, rubric=seen.parts[0], schema=seen.schema)
        return verdict(seen)

    with Lenient(record=False) as server:
        server.answer = answer
        judgments = write_project(folder, panel(server, providers, CONCURRENCY))
        used = {"draftjury": draftjury("run", "--project", folder)}
        if rival:
            (folder / "prompt.json").write_text(json.dumps(prompt))
            used["Inspect AI"] = process_cost([rival, HERE / "judging_inspect.py", folder], KEYS)
    if len(answered) != judgments * len(used):
        raise SystemExit(f"The server answered {len(answered)} calls, not {judgments} for each tool.")
    return used, judgments


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rival-python", default=HERE.parent / ".venv-benchmarks" / "bin" / "python")
    parser.add_argument("--alone", action="store_true", help="leave out Inspect AI")
    args = parser.parse_args()
    print(f"{'judges':31}{'tool':12}{'CPU-s':>7}{'ms each':>9}{'MB':>6}{'share of CPU':>14}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, providers in PANELS.items():
            used, judgments = compare(Path(scratch, name), providers, not args.alone and args.rival_python)
            for tool, each in used.items():
                share = "" if args.alone else f"{each.cpu_seconds / used['Inspect AI'].cpu_seconds:14.0%}"
                figures = (
                    f"{each.cpu_seconds:7.1f}{1000 * each.cpu_seconds / judgments:9.1f}{each.megabytes:6.0f}"
                )
                print(f"{name:31}{tool:12}{figures}{share}", flush=True)


if __name__ == "__main__":
    main()
