"""Reading the manual's Markdown."""

import re

from loading import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
CODE_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def name_of(file):
    return str(file.relative_to(CHECKOUT))


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def code_blocks(page):
    """Each as its file and line, its language and its text."""
    text = page.read_text()
    for block in CODE_BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        yield f"{name_of(page)}:{line}", block[2], re.sub(f"^{block[1]}", "", block[3], flags=re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    """Each link within the project, as its file and its anchor, which may be empty."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor
