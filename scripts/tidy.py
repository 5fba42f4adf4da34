"""tidy.py BUILD_FOLDER SOURCE...: runs clang-tidy on those units of the build that hold any of the sources.

clang-tidy spends most of its time on the standard headers, so it gets whole units of the unity build. Their sources
are pasted together and not included, because some checks, such as that for an unused constant, skip included files.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
# The compiler's options that concern its output, each with one argument.
DROPPED = re.compile(r" -(?:MD -MQ|MF|o|c) \S+")


@dataclass
class Unit:
    folder: Path
    options: list[str]
    sources: list[Path]


def units_of(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = build / entry["file"]
        members = re.findall("^#include<(.*)>$", file.read_text(), re.MULTILINE)
        options = shlex.split(DROPPED.sub("", entry["command"]))[1:]
        yield Unit(build, options, [(build / member).resolve() for member in members])


def lines_of(source: Path) -> list[str]:
    """A header that is named from the source's own folder is named from the checkout instead."""
    def include(found: re.Match[str]) -> str:
        header = source.parent / found[1]
        return f'#include "{header.resolve().relative_to(CHECKOUT)}"' if header.exists() else found[0]

    return re.sub('^#include "(.*)"', include, source.read_text(), flags=re.MULTILINE).split("\n")


def tidy(unit: Unit) -> bool:
    lines = [(f"{source.relative_to(CHECKOUT)}:{number}", text)
             for source in unit.sources for number, text in enumerate(lines_of(source), 1)]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as pasted:
        print(*(text for _, text in lines), sep="\n", file=pasted, flush=True)
        result = subprocess.run(
            ["clang-tidy", "--quiet", f"--config-file={CHECKOUT}/.clang-tidy", pasted.name, "--", *unit.options,
             "-fno-caret-diagnostics"], cwd=unit.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(re.sub(rf"{re.escape(pasted.name)}:(\d+)", lambda place: lines[int(place[1]) - 1][0], result.stdout), end="")
    return result.returncode == 0


def main(build: str, *files: str) -> int:
    units = list(units_of(Path(build).resolve()))
    wanted = {Path(file).resolve() for file in files}
    if unbuilt := wanted.difference(*(unit.sources for unit in units)):
        sys.exit(f"no meson.build names {', '.join(map(str, sorted(unbuilt)))}")
    chosen = [unit for unit in units if wanted.intersection(unit.sources)]
    chosen.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))
    with ThreadPoolExecutor(os.process_cpu_count()) as threads:
        return 0 if all(list(threads.map(tidy, chosen))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
