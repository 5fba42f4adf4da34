"""Seeded random match expressions, evaluated by this Python and, once translated, by libclassad.

TRANSLATION_SEEDS="1 2 3" in the environment tries other seeds.
"""

import ast
import json
import math
import os
import random
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

DRIVER = Path(os.environ.get("GLIDEPATH", "build/sanitized/glidepath")).parent / "tests/run-translations"
SEEDS = [int(word) for word in os.environ.get("TRANSLATION_SEEDS", "1 2").split()]

WORDS = ["", "a", "A", "b", "B", "ab", "a b", " a", "a.", "a|b", "x+", "\\", "4", "4.5", " 8 ", "-3", "8x", "True"]
LISTS = ["", "a", "a,b", "A,b", "a, b", ",a", "a,,b", "b,a,", "ab,a.", "a;b", "a b", " , ", "4,a", "a,a,B", "a|b,x+"]
NUMBERS = [0, 1, 2, 4, 8, -3, 100, 0.0, 1.0, 2.5, -0.25, True, False]
ATTRIBUTES = {"Word": WORDS, "List": LISTS, "Number": NUMBERS}

# Each line is one way to write a value of that sort. A word in <> stands for another.
GRAMMAR = {
    "test": """
        <test> and <test> | <test> or <test> | not <test> | <test> and <test> or <test> | <any> | <any> and <any>
        <test> if <test> else <test> | bool(<any>) | <any> or <any> | not (<any> and <test>)
        <number> <order> <number> | <number> <order> <number> <order> <number> | <word> <order> <word>
        <any> == <any> | <any> != <any> | <word> == <word> | <number> == <number> | <any> == <any> != <any>
        <any> is None | <any> is not None | <any> is True | <key> in <ad> | <key> not in <ad> | <ad>.has_key(<key>)
        <word> in <word> | <word> not in <List> | <word> in <items> | <any> not in <items> | <any> in (<any>, <any>)
        <word> in <set> | <word> in {"a": 1, "B": 2} | <word> in job.get("List", []) | <key> in <ad>.keys()
        <word>.startswith(<word>) | <word>.endswith(<word>) | <word>.startswith(("a", <word>)) | <word>.isdigit()
        isinstance(<any>, <type>) | isinstance(<any>, (<type>, <type>)) | <set> & <set> | <set>.intersection(<items>)
        len(<set> & <set>) <order> <small> | <set>.isdisjoint(<items>) | <set> <= <set> | <set>.issuperset(<items>)
        <set> & <set> != set() | <word> in <set> & <set> | <items> | <search> | <search> is None
        <quantifier>(<each> for s in <items>) | <quantifier>([<each> for s in <items>]) | <quantifier>(<items>)
        <quantifier>(<each> for s in <items> if s.strip()) | <quantifier>(<quiet> for s in <items> if <quiet>)
        <quantifier>(<quiet> and <quiet> or not <quiet> for s in <items>) | any([<test>, <test>])
        any(re.match(<s>, <word>) for s in <List>.split(",")) | any(re.search(s, <word>) for s in <List>.split())
        time.time() > <number> | __import__("time").time() - <number> < 1e9""",
    "each": """
        <s> == <any> | <word> != <s> | <s> in <items> | <s> not in <items> | <s> in <word> | <word> in <s> | <s>
        <s>.startswith(<word>) | <s>.endswith(<word>) | <word>.startswith(<s>) | <word>.endswith(<s>) | <s> in <set>
        re.match(<pattern>, <s>) | re.search(<pattern>, <s>, re.I) is None | <s>.isdigit() | not <s>.endswith(("a", ""))
        <s> in (<any>, "b")""",
    "quiet": 's == "a" | s != job.get("Word") | s | s.startswith("a") | s in ("b", "") | "Number" in job',
    "s": "s | s | s.strip() | s.lower() | s.strip().upper() | s.lstrip()",
    "quantifier": "any | all",
    "search": """
        re.match(<pattern>, <word>) | re.search(<pattern>, <List>) | re.fullmatch(<pattern>, <word>, flags=re.I)
        re.match(re.escape(<word>), <List>) | re.search(job["Word"], <List>)""",
    "pattern": r""" "a" | "^b|a$" | r"\d+\Z" | "[A-Z]" | "a.?b" | "(?i)a" | "a{,1}b" | r"[]\s]" | "" """,
    "number": """
        <Number> | <Number> | <small> | <number> + <number> | <number> - <number> | <number> * <number> | -<number>
        <number> / <number> | <number> // <number> | <number> % <number> | <number> ** 2 | abs(<number>)
        int(<any>) | float(<any>) | int(<Number> or 0) | len(<word>) | len(<items>) | len(<set>) | <word>.find(<word>)
        min(<number>, <number>) | max(<number>, <number>, <small>) | max([<number>, <number>]) | attr_dict["LIMIT"]
        <number> if <test> else <number> | round(<number>) | math.ceil(<number>) | {"a": 1, 4: 2}.get(<any>, 0)""",
    "word": """
        <Word> | <Word> | <Word> | <List> | <string> | <word>.lower() | <word>.upper() | <word>.strip() | str(<any>)
        <word>.strip("a ") | <word>.rstrip() | <word> + <word> | <word>[0] | <word>[-1] | <word>[:1] | <word>[1:]
        <word>[1:-1] | <word>[-2:] | <items>[0] | <items>[-1] | <items>[1] | <word>.replace("a", "b")
        <word> if <test> else <word> | <word> or <word> | attr_dict.get("NONE", "a") | min(<word>, <word>)""",
    "items": """
        <List>.split(",") | <List>.split(",") | <word>.split(",") | <List>.split() | <List>.split(", ")
        <List>.split("|") | <List>.split(" ") | ["a", "B"] | [<word>, <word>] | attr_dict["SITES"].split(",")
        [<s> for s in <items>] | [<s> for s in <List>.split(",") if <s>] | list(map(str.strip, <items>))
        (<List>.split(",") if <test> else [])""",
    "set": 'set(<List>.split(",")) | set(<List>.split(";")) | set(<List>.split()) | {"a", <word>} | {"b", "4"}',
    "any": "<Word> | <Number> | <word> | <number> | <test> | None | <string> | <small>",
    "order": "< | <= | > | >= | == | !=",
    "type": "int | float | str | bool | list",
    "ad": 'job | glidein["attrs"] | glidein["params"]',
    "key": '"Word" | "List" | "Number"',
    "small": "0 | 1 | 2 | 4 | 2.5 | True",
    "string": '"a" | "A" | "" | "a,b" | "4" | "a."',
    "Word": '<ad>["Word"] | <ad>.get("Word") | <ad>.get("Word", <string>) | <ad>.get("Word", <string>)',
    "List": '<ad>["List"] | <ad>.get("List") | <ad>.get("List", <string>) | <ad>.get("List", <string>)',
    "Number": '<ad>["Number"] | <ad>.get("Number") | <ad>.get("Number", <small>) | <ad>.get("Number", <Number>)',
}
RULES = {sort: re.split(r" \| |\s*\n\s*", text.strip()) for sort, text in GRAMMAR.items()}
NESTING = {"test": "<Word> == <string>", "number": "<Number>", "word": "<Word>", "items": '<List>.split(",")'}


def write(rng, sort, depth):
    rule = NESTING[sort] if depth <= 0 and sort in NESTING else rng.choice(RULES[sort])
    text = re.sub(r"<(\w+)>", lambda found: write(rng, found[1], depth - (sort in NESTING)), rule)
    return f"({text})" if sort in NESTING or sort == "small" else text


class Ad(dict):
    def has_key(self, key):
        return key in self


def random_ad(rng):
    """Each attribute is missing a fifth of the time, and a sixth of the others have the wrong type."""
    pools = {name: values if rng.random() > 1 / 6 else WORDS + NUMBERS for name, values in ATTRIBUTES.items()}
    return Ad({name: rng.choice(values) for name, values in pools.items() if rng.random() > 0.2})


class BeyondLimits(Exception):
    """Python did one of the things that docs/reference/import.md lists under "Where the translation differs"."""


def checked(operator, a, b):
    result = eval(f"a {operator} b")
    if isinstance(result, str) or (operator == "//" and isinstance(result, float)):
        raise BeyondLimits
    return result


def checked_str(value):
    if isinstance(value, float) and (round(value, 6) != value or str(value) == "-0.0"):
        raise BeyondLimits
    return str(value)


class WatchLimits(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if operator := {ast.Mult: "*", ast.Mod: "%", ast.FloorDiv: "//"}.get(type(node.op)):
            return ast.Call(ast.Name("checked", ast.Load()), [ast.Constant(operator), node.left, node.right], [])
        return node

    def visit_Call(self, node):
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "str":
            node.func.id = "checked_str"
        return node


def allowed_verdicts(code, accept, job, glidein):
    names = dict(globals(), job=job, glidein=glidein, attr_dict={"SITES": "a,B", "LIMIT": 4}, math=math, time=time)
    try:
        value = eval(code, names)
    except BeyondLimits:
        return "yne"
    except KeyError:
        return "n"
    except Exception as error:
        return "n" if "NoneType" in str(error) and all_well_typed(job, glidein) else "ne"
    return "y" if (value == 1 if accept == "true" else value) else "n"


def all_well_typed(job, glidein):
    ads = (job, glidein["attrs"], glidein["params"])
    return all(isinstance(value, str) == (name != "Number") for ad in ads for name, value in ad.items())


def classad(**prefixed):
    pairs = (f"{key[1:]}{name} = {json.dumps(value)}" for key, ad in prefixed.items() for name, value in ad.items())
    return f"[{'; '.join(pairs)}]"


def evaluate(cases, pairs, *options):
    """The driver's line for each case."""
    lines = [f"job {classad(_=job)}" for job, _ in pairs]
    lines += [f"entry {classad(_=glidein['attrs'], _GlideinParam=glidein['params'])}" for _, glidein in pairs]
    lines += [f"{accept} {source}" for accept, source in cases]
    return subprocess.check_output([DRIVER, *options], input="\n".join(lines), text=True).splitlines()


def compare(cases, pairs):
    """Fails on any disagreement, and returns how often each verdict was given."""
    counts, wrong = Counter(), []
    for (accept, source), answer in zip(cases, evaluate(cases, pairs), strict=True):
        verdicts, translation = answer.split(" ", 1)
        if verdicts == "refused":
            counts["refused"] += 1
            print(f"{source}\n  {translation}")
            continue
        code = compile(ast.fix_missing_locations(WatchLimits().visit(ast.parse(source, mode="eval"))), "", "eval")
        for verdict, (job, glidein) in zip(verdicts, pairs, strict=True):
            counts[verdict] += 1
            if verdict not in (allowed := allowed_verdicts(code, accept, job, glidein)):
                wrong.append(f"{accept} {source}\n  {translation}\n  gives {verdict}, not {allowed}: {job} {glidein}")
                break
    assert not wrong, f"{len(wrong)} differ. The shortest:\n" + "\n".join(sorted(wrong, key=len)[:8])
    return counts


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_translation_matches_exactly_where_python_does(seed):
    rng = random.Random(seed)
    pairs = [(random_ad(rng), {"attrs": random_ad(rng), "params": random_ad(rng)}) for _ in range(40)]
    cases = [(rng.choice(["true", "truthy"]), write(rng, "test", rng.choice([1, 2, 2, 3]))) for _ in range(1000)]
    counts = compare(cases, pairs)
    assert counts["refused"] < len(cases) / 50
    assert min(counts["y"], counts["n"]) > 5000 and counts["e"] > 1000, counts


def test_the_size_of_an_entry_is_read_as_upstream_reads_it():
    sizes = [({}, 1), ({"GLIDEIN_CPUS": 8}, 8), ({"GLIDEIN_CPUS": "8"}, 8), ({"GLIDEIN_CPUS": "auto"}, 1)]
    sizes += [({"GLIDEIN_CPUS": cpus, "GLIDEIN_ESTIMATED_CPUS": "32"}, 32) for cpus in ("node", 0, -1, 8.0)]
    lines = [f"job [Cpus = {cpus}]\nentry {classad(_=entry)}" for entry, cpus in sizes]
    text = "\n".join([*lines, 'true getGlideinCpusNum(glidein) == job["Cpus"]'])
    assert subprocess.check_output([DRIVER], input=text, text=True).split()[0] == "y" * len(sizes)
