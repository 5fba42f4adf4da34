"""write_man_page.py TEMPLATE BINARY: prints the man page, with the commands as the binary describes them."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# CLI11 starts every description in this column, on a line of its own if the name is longer.
COLUMN = 30


def ask(binary: Path, *arguments: str) -> str:
    return subprocess.run([binary, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def items(help_text: str) -> Iterator[tuple[str, str]]:
    """The name and description of each indented item."""
    for line, continuation in re.findall(rf"^(  \S.*)((?:\n {{{COLUMN}}}.*)*)", help_text, re.MULTILINE):
        overflows = len(line) >= COLUMN and continuation
        name, description = (line, "") if overflows else (line[:COLUMN], line[COLUMN:])
        yield name.strip(), " ".join((description + continuation).split())


def describe(command: str, help_text: str) -> Iterator[str]:
    summary, usage = help_text.split("\nUsage: ")
    yield from (f".SS {roff(usage.splitlines()[0])}", roff(f"{summary}."))
    for name, description in items(help_text):
        if "--help" in name:
            continue
        if not description:
            sys.exit(f"{name} of `{command}` has no description")
        spelling = re.split(r" (?:REQUIRED|TEXT|Excludes:|Needs:)", name)[0].replace(",", ", ")
        yield from (".TP", f".B {roff(spelling)}", roff(f"{description}.{' Required.' * ('REQUIRED' in name)}"))


def main(template: Path, binary: Path) -> None:
    commands = [name for name, _ in items(ask(binary, "--help").split("Subcommands:")[1])]
    lines = [line for command in commands for line in describe(command, ask(binary, command, "--help"))]
    page = template.read_text().replace("@VERSION@", ask(binary, "--version").strip())
    sys.stdout.write(page.replace("@COMMANDS@", "\n".join(lines)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute())
