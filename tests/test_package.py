"""The shape of the package, as docs/architecture.md describes it."""

import ast
import graphlib
import inspect
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import grimp

import draftjury

PUBLIC = {name: getattr(draftjury, name) for name in draftjury.__all__}


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("draftjury", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def classes():
    for file in Path(draftjury.__file__).parent.rglob("*.py"):
        nodes = ast.parse(file.read_text("utf-8")).body
        yield from (node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_")


def test_no_two_classes_share_a_name():
    assert [name for name, count in Counter(classes()).items() if count > 1] == []


def test_public_names_are_documented_and_their_results_are_exported():
    methods = [
        member
        for owner in (draftjury.Project, draftjury.Voting)
        for name, member in inspect.getmembers(owner, inspect.isfunction)
        if name[0] != "_" and name not in ("reading", "replacing")
    ]
    calls = [*filter(inspect.isfunction, PUBLIC.values()), *methods]
    assert [each.__name__ for each in (*PUBLIC.values(), *methods) if not each.__doc__] == []
    returned = set(re.findall(r"\w+", " ".join(str(call.__annotations__["return"]) for call in calls)))
    assert returned & set(classes()) <= PUBLIC.keys()


def test_a_run_leaves_the_garbage_collector_of_its_host_alone(desk):
    program = f"""
import gc
def refuse(*_):
    raise SystemExit("retuned")
gc.disable = gc.freeze = gc.set_threshold = refuse
import draftjury
print(len(draftjury.open_project({str(desk.folder)!r}).run().board.rows))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "3"


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `re` can then give a wrong match. An atomic group does the same job."""
    sources = (path for path in Path(draftjury.__file__).parent.rglob("*.py") if path.name != "folding.py")
    lines = (
        line for path in sources for line in path.read_text("utf-8").splitlines() if "regex." not in line
    )
    assert [line for line in lines if re.search(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+", line)] == []
