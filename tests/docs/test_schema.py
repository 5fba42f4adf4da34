"""config/glidepath.schema.json against the real loader, in both directions.

Each test varies every_key.yaml and compares the two verdicts. The loader reports all errors at once, each with its
key, so one run of the binary judges many variations.
"""

import copy
import functools
import operator
import re
from collections import defaultdict
from dataclasses import dataclass

import pytest
from jsonschema import Draft7Validator
from loading import CHECKOUT, SCHEMA, VALIDATOR, glidepath, loader_errors, make_staged_files, parse, schema_errors
from manual import prose

EVERY_KEY = parse((CHECKOUT / "tests/docs/every_key.yaml").read_text())

# A credential's other keys depend on these, so they are never varied together with the rest.
CREDENTIAL_FORM = ("type", "purpose", "file", "command", "mint")

WRONG_TYPE = re.compile("has no value|expected a|is required|unknown (key|value)|needs at least one|needs a program|"
                        "is not (true or false|a whole number|a number|a duration|a percentage|an IP address|a time)")


def at(document, path):
    return functools.reduce(operator.getitem, path, document)


def forms_of(rule):
    """A rule of the schema, and all that it refers to or offers as alternatives."""
    yield rule
    if "$ref" in rule:
        yield from forms_of(at(SCHEMA, rule["$ref"].split("/")[1:]))
    for alternative in rule.get("anyOf", []):
        yield from forms_of(alternative)


def form_with(keyword, rule):
    return next((form for form in forms_of(rule) if keyword in form), None)


@dataclass
class Place:
    """A value in every_key.yaml, with the schema's rule for it."""
    path: tuple
    rule: dict

    @property
    def key(self):
        """As the loader writes it."""
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path).lstrip(".")

    @property
    def decides_form(self):
        return self.path[0] == "credentials" and self.path[-1] in ("type", "purpose")

    def child(self, name):
        return f"{self.key}.{name}".lstrip(".")

    def allows(self, value):
        return Draft7Validator({**SCHEMA, "properties": {**SCHEMA["properties"], "trial": self.rule},
                                "required": []}).is_valid({"trial": value})


def places(rule=SCHEMA, path=()):
    yield Place(path, rule)
    value = at(EVERY_KEY, path)
    if isinstance(value, list):
        for index in range(len(value)):
            yield from places(form_with("items", rule)["items"], (*path, index))
    elif isinstance(value, dict):
        form = form_with("additionalProperties", rule)
        for name in value:
            yield from places(form.get("properties", {}).get(name, form["additionalProperties"]), (*path, name))


def mappings():
    """The places whose keys Glidepath chooses, each with the schema's list of them."""
    return [(place, form) for place in places()
            if isinstance(at(EVERY_KEY, place.path), dict) and (form := form_with("properties", place.rule))]


def batches(chosen):
    """Sets of places that can be replaced at once, as none of them lies within another."""
    found = defaultdict(list)
    for place in chosen:
        if place.path:
            found[len(place.path), place.decides_form and place.path[-1]].append(place)
    return found.values()


def with_values(changes):
    config = copy.deepcopy(EVERY_KEY)
    for path, value in changes:
        at(config, path[:-1])[path[-1]] = value
    return config


def rules_in(part):
    """Every mapping in a part of the schema."""
    if isinstance(part, dict):
        yield part
    if isinstance(part, (dict, list)):
        for child in part.values() if isinstance(part, dict) else part:
            yield from rules_in(child)


def closed_forms():
    return [rule for rule in rules_in(SCHEMA) if rule.get("additionalProperties") is False]


def possible_keys():
    """Every word that the schema has as a key or the loader's source has in quotes, also after a prefix like IN_."""
    sources = [file for file in (CHECKOUT / "src").rglob("*.[ch]pp")
               if file.parent.name == "config" or '"config/reader.hpp"' in file.read_text()]
    words = {word for file in sources for word in re.findall(r'"([A-Za-z]\w*)"', file.read_text())}
    joined = {prefix + word for prefix in words if prefix.endswith("_") for word in words if word.isupper()}
    retired = {word for file in sources for word in re.findall(r'refuse\(\s*"(\w+)"', file.read_text())}
    return (words - retired) | joined | {name for form in closed_forms() for name in form["properties"]}


@pytest.fixture
def judge(tmp_path):
    make_staged_files(tmp_path, EVERY_KEY)
    return functools.partial(loader_errors, tmp_path)


def test_the_sample_is_valid_and_sets_every_key_of_the_schema(judge):
    Draft7Validator.check_schema(SCHEMA)
    assert judge(EVERY_KEY) == [] and schema_errors(EVERY_KEY) == []
    written = defaultdict(set)
    for place, form in mappings():
        written[id(form)] |= set(at(EVERY_KEY, place.path))
    assert [name for form in closed_forms() for name in form["properties"] if name not in written[id(form)]] == []


def test_loader_and_schema_know_the_same_keys(judge):
    """Each mapping is given every possible key, and the loader names those that it does not read."""
    config, tried, possible = copy.deepcopy(EVERY_KEY), {}, possible_keys()
    for place, _ in mappings():
        is_credential = place.path[:-1] == ("credentials",)
        tried[place.key] = possible - set(at(EVERY_KEY, place.path)) - set(CREDENTIAL_FORM * is_credential)
        at(config, place.path).update(dict.fromkeys(tried[place.key]))
    unknown = {key: hint[1] for key, message in judge(config)
               if (hint := re.fullmatch(r"unknown key; did you mean '(.*)'\?", message))}

    for place, form in mappings():
        assert form["additionalProperties"] is False, place.key
        read = {name for name in tried[place.key] if place.child(name) not in unknown}
        suggested = {unknown[place.child(name)] for name in tried[place.key] - read}
        assert suggested and suggested <= set(form["properties"]), place.key

        def is_allowed(name):
            errors = VALIDATOR.evolve(schema=form).iter_errors({**at(EVERY_KEY, place.path), name: None})
            # `propertyNames` keeps a key to some forms of credential, and `dependencies` ties `timeout` to `command`.
            return not any("propertyNames" in error.schema_path or "dependency of 'timeout'" in error.message
                           for error in errors)

        assert read == set(filter(is_allowed, tried[place.key] & set(form["properties"]))), place.key


def test_loader_and_schema_offer_the_same_words(judge):
    in_loader, in_schema = {}, {}
    for batch in batches(places()):
        for key, message in judge(with_values((place.path, "nonsense") for place in batch)):
            if words := re.search(r"\(valid: (.*)\)", message):
                in_loader[key] = set(words[1].split(", "))
        in_schema |= {place.key: set(form["enum"]) for place in batch if (form := form_with("enum", place.rule))}
    assert "policy" in in_loader and in_loader == in_schema


@pytest.mark.parametrize("value", [None, "nonsense", True, -1, 1.5, 2000, [], [["a"]], {}, {"nonsense": []}], ids=repr)
def test_loader_and_schema_take_the_same_types(judge, value):
    """The loader has rules beyond types, so a value that it refuses for another reason may go either way."""
    too_lax, too_strict = [], []
    for batch in batches(places()):
        errors = judge(with_values((place.path, value) for place in batch))
        for place in batch:
            messages = [message for key, message in errors if re.match(rf"{re.escape(place.key)}($|[.[])", key)]
            if place.allows(value):
                too_lax += [(place.key, message) for message in messages if WRONG_TYPE.search(message)]
            elif not messages:
                too_strict.append(place.key)
    assert (too_lax, too_strict) == ([], [])


def test_loader_and_schema_require_the_same_keys(judge):
    assert {key for key, message in judge({}) if message == "is required"} == set(SCHEMA["required"])
    for batch in batches(place for place, _ in mappings()):
        missing = {key for key, message in judge(with_values((place.path, {}) for place in batch))
                   if message == "is required"}
        assert missing == {place.child(name) for place in batch
                           for name in form_with("properties", place.rule).get("required", [])}


@pytest.mark.parametrize("credential", [
    "{type: scitoken}",
    "{type: scitoken, name: a, file: a, command: b}",
    "{type: scitoken, command: b}",
    "{type: grid_proxy}",
    "{type: grid_proxy, name: a, file: a, command: b}",
    "{type: auth_file, name: a, file: a, mint: {signing_key: a, key_id: a, issuer: https://example.org}}",
    "{type: key_pair, public_key: a}",
    "{type: key_pair, public_key: a, private_key: b, file: c}",
    "{type: username_password, password_file: a}",
])
def test_both_refuse_a_credential_of_no_form(judge, credential):
    config = with_values([(("credentials",), [parse(credential)])])
    assert judge(config) and schema_errors(config)


def test_both_take_each_default(judge):
    defaults = [(place.path, form["default"]) for place in places() if not place.path[-1:] == ("purpose",)
                and place.path[:1] != ("files",) and (form := form_with("default", place.rule))]
    config = with_values(defaults)
    assert len(defaults) > 50 and judge(config) == [] and schema_errors(config) == []


def test_each_key_is_described_in_the_schema_and_named_in_the_reference():
    pages = "".join(prose(CHECKOUT / f"docs/reference/{name}.md")
                    for name in ("configuration", "credentials", "staging", "tiers"))
    named = set(re.findall(r"\w+", " ".join(re.findall("`(.+?)`", pages))))
    keys = [each for form in closed_forms() for each in form["properties"].items()]
    assert [name for name, rule in keys if not form_with("description", rule)] == []
    assert {name for name, _ in keys} - named == set()


def test_the_schema_takes_what_init_writes(tmp_path):
    made = glidepath("init", "--config", tmp_path / "glidepath.yaml", "--name", "myvo", "--state-dir", tmp_path,
                     "--factory", "factory.example.org", "--collector", "cm.example.org",
                     "--trust-domain", "example.org", "--stage-url", "http://frontend.example.org:8319/stage")
    assert made.returncode == 0, made.stderr
    assert schema_errors(parse((tmp_path / "glidepath.yaml").read_text())) == []


@pytest.mark.parametrize("name", ["generators-3.11.xml", "untidy-3.10.xml"])
def test_the_schema_takes_what_import_writes(name):
    imported = glidepath("import", CHECKOUT / "tests/fuzz/corpus/frontend" / name)
    assert imported.returncode == 0, imported.stderr
    assert schema_errors({**parse(imported.stdout), "unresolved": []}) == []
