"""write_man_page.py TEMPLATE BINARY: prints the man page, with the commands as the binary describes them."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# CLI11 gives a name this many columns, and starts the description on the next line if it needs more.
WIDTH = 28


def ask(binary: Path, *arguments: str) -> str:
    return subprocess.run([binary, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def items(help_text: str) -> Iterator[tuple[str, str]]:
    """The name and description of each indented item."""
    for line, continuation in re.findall(rf"^ {{2,6}}(\S.*)((?:\n {{{WIDTH},}}.*)*)", help_text, re.MULTILINE):
        name, description = (line, continuation) if continuation else (line[:WIDTH], line[WIDTH:])
        yield name.strip(), " ".join(description.split())


def spelling(name: str) -> str:
    """An option or argument with its value, less CLI11's remarks."""
    name = re.sub(r"\w+:\{(.*?)}", lambda choices: choices[1].replace(",", "|"), name)
    words = re.split(r":| (?:REQUIRED|Excludes|Needs)", name)[0].split()
    return " ".join(words).replace(",", ", ") if name.startswith("-") else words[0]


def describe(help_text: str) -> Iterator[str]:
    summary, usage = help_text.split("\nUsage: ")
    yield from (f".SS {roff(usage.splitlines()[0])}", roff(f"{summary}."))
    for name, description in items(usage):
        if description and "--help" not in name:
            required = " Required." if "REQUIRED" in name else ""
            yield from (".TP", f".B {roff(spelling(name))}", roff(f"{description}.{required}"))


def main(template: Path, binary: Path) -> None:
    commands = [name for name, _ in items(ask(binary, "--help").split("Subcommands:")[1])]
    lines = [line for command in commands for line in describe(ask(binary, command, "--help"))]
    page = template.read_text().replace("@VERSION@", ask(binary, "--version").strip())
    sys.stdout.write(page.replace("@COMMANDS@", "\n".join(lines)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute())
