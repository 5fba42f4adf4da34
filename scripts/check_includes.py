"""Refuses an include that breaks the table of folders in src/meson.build, and code that asks which policy runs."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# These decide, and must do so from their arguments alone.
PURE = ("model", "demand", "safety")
IMPURE = re.compile(r'#include "base/(files|log)\.hpp"|Now::from_system')

# Outside demand/, only the table of policies may tell one from another.
POLICY_TABLE = ("src/config/sizing.hpp", "src/config/sizing.cpp")
NAMES_A_POLICY = re.compile(
    r'\bPolicy::[a-z]|using enum [\w:]*\bPolicy;|\.policy\)* *[=!]=|"(classic|packing)"|#include "demand/packing/'
)


def breaches(root: Path) -> Iterator[str]:
    table = re.search(r"^may_include = (\{.*?^\})", (root / "src/meson.build").read_text(), re.M | re.S)
    assert table, "src/meson.build has no table"
    may_include: dict[str, list[str]] = ast.literal_eval(table[1])
    for path in sorted(path for top in ("src", "actors") for path in (root / top).rglob("*.[ch]pp")):
        name = path.relative_to(root).as_posix()
        folder = name.removeprefix("src/").split("/")[0]
        if folder not in may_include:
            yield f"{name}: its folder is not in the table"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            included = re.match(r'#include "([^/"]+)/', line)
            if included and included[1] not in (folder, *may_include[folder]):
                yield f"{name}:{number}: {folder}/ may not include {included[1]}/"
            if folder in PURE and IMPURE.search(line):
                yield f"{name}:{number}: {folder}/ may touch no file, log or clock"
            if folder != "demand" and name not in POLICY_TABLE and NAMES_A_POLICY.search(line):
                yield f"{name}:{number}: only demand/ may ask which policy runs; add to config::PolicyTraits"


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path(sys.argv[1]))) or None)
