"""What the manual points to is there, and so is each page that the code points to."""

import re

import pytest
from loading import CHECKOUT
from manual import PAGES, anchors, links, name_of, prose


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    assert [f"{file}#{anchor}" for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))] == []


def test_the_index_lists_every_page():
    index = CHECKOUT / "docs/README.md"
    assert set(PAGES) - {index, CHECKOUT / "README.md"} - {file for file, _ in links(index)} == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_source_files_that_a_page_names_exist(page):
    """A path starts at the checkout, or at src/."""
    named = re.findall(r"`(\w[\w/]*/[\w.]+\.(?:cpp|hpp|fbs|py|sh|build))`", prose(page))
    assert [name for name in named if not (CHECKOUT / name).exists() and not (CHECKOUT / "src" / name).exists()] == []


def test_pages_that_the_code_names_exist():
    named = {(name_of(file), page)
             for folder in ("src", "actors", "deploy", "config", "scripts", "tests")
             for file in (CHECKOUT / folder).rglob("*") if file.is_file() and "__pycache__" not in file.parts
             for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(errors="replace"))}
    assert named and sorted((file, page) for file, page in named if not (CHECKOUT / page).exists()) == []
