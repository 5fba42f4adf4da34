"""Each example of configuration loads without an error or a warning, and satisfies the schema.

A `yaml` block of the manual starts at the file's top level, and is merged into config/minimal.yaml. A block for
another program says so in a first line such as `# prometheus.yml`.
"""

import re

import pytest
import yaml
from loading import CHECKOUT, check, glidepath, make_staged_files, parse, schema_errors
from manual import PAGES, code_blocks, name_of

BLOCKS = [block for page in PAGES for block in code_blocks(page)]
FRAGMENTS = {where: text for where, language, text in BLOCKS
             if language == "yaml" and not re.match(r"# \w+\.yml\b", text)}
FILES = sorted((CHECKOUT / "config").glob("*.yaml"))


def merge(base, fragment):
    """Works on YAML's nodes, which keep each value's spelling and the anchors: as a value, 3.10 would become 3.1."""
    for key, value in fragment.value:
        index = next((n for n, (name, _) in enumerate(base.value) if name.value == key.value), None)
        if index is None:
            base.value.append((key, value))
        elif isinstance(value, yaml.MappingNode) and not any(name.value == "<<" for name, _ in value.value):
            merge(base.value[index][1], value)
            value.value = base.value[index][1].value
            base.value[index] = (key, value)
        else:
            base.value[index] = (key, value)


def completed(fragment):
    base = yaml.compose((CHECKOUT / "config/minimal.yaml").read_text())
    merge(base, yaml.compose(fragment))
    return yaml.serialize(base)


def assert_valid(folder, text):
    make_staged_files(folder, parse(text))
    result = check(folder, text)
    assert (result.returncode, result.stderr) == (0, "") and "warn" not in result.stdout, result.stdout + result.stderr
    assert schema_errors(parse(text)) == []


def test_no_block_escapes_for_want_of_a_language():
    assert len(FRAGMENTS) > 10
    assert [where for where, language, _ in BLOCKS if language not in ("yaml", "sh", "console", "text")] == []


@pytest.mark.parametrize("where", FRAGMENTS)
def test_example_in_the_manual(tmp_path, where):
    text = completed(FRAGMENTS[where])
    if "unresolved" in parse(text):  # The one example that is there to be refused.
        assert "left by `glidepath import`" in check(tmp_path, text).stderr and schema_errors(parse(text))
    else:
        assert_valid(tmp_path, text)


@pytest.mark.parametrize("file", FILES, ids=name_of)
def test_example_file(tmp_path, file):
    assert_valid(tmp_path, file.read_text())
    modeline = re.match(r"# yaml-language-server: \$schema=(.*)", file.read_text())
    assert (file.parent / modeline[1]).samefile(CHECKOUT / "config/glidepath.schema.json")


def test_file_that_the_packages_install(tmp_path):
    text = (CHECKOUT / "deploy/debian/glidepath.yaml").read_text()
    assert_valid(tmp_path, re.sub("^#", "", text, flags=re.MULTILINE))


def test_file_in_the_kubernetes_manifest(tmp_path):
    config_map = next(yaml.safe_load_all((CHECKOUT / "deploy/kubernetes/glidepath.yaml").read_text()))
    # The instance stands for the host name of a pod.
    assert_valid(tmp_path, config_map["data"]["glidepath.yaml"].replace("ha:\n", "ha:\n  instance: glidepath-1\n"))


def test_commands_and_flags_in_the_examples_exist():
    flags = {}
    for _, language, text in BLOCKS:
        lines = text.replace("\\\n", " ") if language in ("sh", "console") else ""
        for command, rest in re.findall(r"^(?:\$ )?glidepath ([a-z]+)([^#|;\n]*)", lines, re.MULTILINE):
            flags.setdefault(command, set()).update(re.findall(r"--[a-z-]+", rest))
    assert "init" in flags
    for command, used in flags.items():
        usage = glidepath(command, "--help")
        assert usage.returncode == 0 and used <= set(re.findall(r"--[a-z-]+", usage.stdout)), command
