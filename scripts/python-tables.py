#!/usr/bin/env python3
"""Writes the tables of Python's opcodes and of its standard library again, from an interpreter of each version.

usage: scripts/python-tables.py PYTHON...
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

CRATES = Path(__file__).resolve().parent.parent / "crates"

# Runs in each interpreter.
SURVEY = """
import importlib.util, json, opcode, pathlib, sys, sysconfig
library = pathlib.Path(sysconfig.get_path("stdlib"))
sources = {path.stem: path for path in library.glob("*.py")}
sources.update({path.parent.name: path for path in library.glob("*/__init__.py")})
others = [path.name.split(".")[0] for path in library.glob("lib-dynload/*")]
print(json.dumps({
    "minor": sys.version_info.minor,
    "magic": int.from_bytes(importlib.util.MAGIC_NUMBER[:2], "little"),
    "opcodes": opcode.opmap, "relative": opcode.hasjrel, "absolute": opcode.hasjabs,
    "modules": {name: compile(path.read_bytes(), name, "exec", optimize=2).co_names for name, path in sources.items()},
    "extensions": [*others, *sys.builtin_module_names, *getattr(sys, "stdlib_module_names", [])],
}))
"""
# The interpreter makes these as it runs, and no file holds them.
UNWRITTEN = ("INSTRUMENTED_", "ENTER_EXECUTOR")


def opcodes(python: dict) -> str:
    names = {}
    for name, number in python["opcodes"].items():
        if number < 256 and not name.startswith(UNWRITTEN):
            direction = "<" if "BACKWARD" in name or name == "END_ASYNC_FOR" else ">"
            sign = direction if number in python["relative"] else "@" if number in python["absolute"] else ""
            names[number] = name.lower() + sign
    listed = (names.get(number, "?") for number in range(max(names) + 1))
    return f"{python['minor']} {python['magic']} {' '.join(listed)}\n"


def standard_library(pythons: list[dict]) -> str:
    versions = defaultdict(list)
    for python in pythons:
        for module, names in python["modules"].items():
            versions[module].append({name for name in names if not name.startswith("__")})
    extensions = {name for python in pythons for name in python["extensions"]}
    lines = []
    for module in sorted(extensions | set(versions)):
        lasting = set.intersection(*versions.get(module, [set()])) - {module}
        # An author's module of the same name is unlikely to hold either of the two longest names.
        witnesses = sorted(lasting, key=lambda name: (-len(name), name))[:2]
        if module.isidentifier() and not module.startswith(("_test", "_xx", "xx", "_sysconfigdata")):
            lines.append(" ".join([module, *witnesses]) + "\n")
    return "".join(lines)


def main() -> None:
    pythons = [json.loads(subprocess.check_output([python, "-I", "-c", SURVEY])) for python in sys.argv[1:]]
    pythons.sort(key=lambda python: python["minor"])
    (CRATES / "programs/src/bytecode/python/opcodes.txt").write_text("".join(map(opcodes, pythons)))
    (CRATES / "layers/src/bundles/pyinstaller/standard.txt").write_text(standard_library(pythons))


if __name__ == "__main__":
    main()
