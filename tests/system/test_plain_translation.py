"""The plain form of a match expression may differ from the Python only in the cases that its comment states."""

import random
from collections import Counter

import pytest
from test_translation import SEEDS, evaluate, random_ad

# Words from each stated difference.
EXCEPTION = "raised an exception"
ITEMS = "Blanks around"
NO_SITE = '"nosite" no longer'
EMPTY = "counted as 0"
CASE = "ignores letter case"
TYPES = "text with a number"
MISSING = "is missing and has no default"
BOTH_MISSING = "are both missing"


def value_of(source, job, glidein):
    try:
        return eval(source, {"job": job, "glidein": glidein})
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        return error


def lookup(rng, name, *defaults):
    ad = rng.choice(["job", 'glidein["attrs"]', 'glidein["params"]'])
    return rng.choice([f'{ad}["{name}"]', f'{ad}.get("{name}")', *(f'{ad}.get("{name}", {each})' for each in defaults)])


# Each idiom gives its Python, and a function that names the stated cases which hold for a job and an entry.

def membership(rng):
    item = rng.choice([lookup(rng, "Word", '"a"'), '"a"'])
    items = lookup(rng, "List", '""', '"nosite"', '"a,b"')

    def cases(value):
        is_untidy = isinstance(value(items), str) and any(
            each != each.strip() or not each for each in value(items).split(","))
        return {ITEMS: is_untidy, NO_SITE: value(item) == value(items) == "nosite",
                TYPES: isinstance(value(item), int | float),
                BOTH_MISSING: value(item) is None and value(items) in ("", "nosite")}

    return f'{item} {rng.choice(["in", "not in"])} {items}.split(",")', cases


def absence(rng):
    return (f'job.get("List", "nosite") {rng.choice(["==", "!="])} "nosite"',
            lambda value: {NO_SITE: value('job.get("List")') == "nosite"})


def comparison(rng):
    texts = [lookup(rng, "Word", '"a"', '""'), lookup(rng, "Word", '"B"'), rng.choice(['"a"', '""'])]
    converted = lookup(rng, rng.choice(["Number", "Word"]), "4", '""')
    numbers = [lookup(rng, "Number", "2"), f"int({converted})", f"int({converted} or 0)", "4"]
    sides = rng.sample(rng.choice([texts, numbers]), 2)

    def cases(value):
        values = [value(side) for side in sides]
        words = [each for each in values if isinstance(each, str)]
        return {EMPTY: "or 0" in "".join(sides) and value(converted) == "",
                CASE: len(words) == 2 and any(each != each.lower() for each in words),
                TYPES: len(words) == 1 and None not in values, MISSING: None in values}

    return f' {rng.choice(["==", "!=", "<", "<=", ">", ">="])} '.join(sides), cases


def random_pair(rng):
    job, attrs, params = (random_ad(rng) for _ in range(3))
    if rng.random() < 0.2:
        rng.choice([job, attrs])[rng.choice(["Word", "List"])] = rng.choice(["nosite", ""])
    return job, {"attrs": attrs, "params": params}


def random_expression(rng):
    idioms = [rng.choice([membership, membership, absence, comparison, comparison])(rng)
              for _ in range(rng.choice([1, 1, 2, 3]))]
    source = idioms[0][0]
    for text, _ in idioms[1:]:
        source = f"({source}) {rng.choice(['and', 'or'])} {text}"
    return source, [cases for _, cases in idioms]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_plain_form_differs_only_where_it_says(seed):
    rng = random.Random(seed)
    pairs = [random_pair(rng) for _ in range(100)]
    expressions = [random_expression(rng) for _ in range(400)]
    answers = evaluate([(rng.choice(["true", "truthy"]), source) for source, _ in expressions], pairs, "--plain")
    agreed, sole_causes, wrong = Counter(), set(), []
    for (source, idioms), answer in zip(expressions, answers, strict=True):
        verdicts, stated = answer.split(" ", 1)
        code = compile(source, "", "eval")
        for verdict, pair in zip(verdicts, pairs, strict=True):
            result = value_of(code, *pair)
            if (verdict == "y") == (result is True):
                agreed[verdict] += "\t" in stated
                continue
            met = {EXCEPTION} if isinstance(result, Exception) else {
                words for cases in idioms
                for words, holds in cases(lambda each: value_of(each, *pair)).items() if holds}
            causes = {words for words in met if words in stated}
            if not causes:
                wrong.append(f"{source}\n  {stated}\n  gives {verdict}, and Python {result!r}: {pair}")
                break
            if len(causes) == 1:
                sole_causes |= causes
    assert not wrong, f"{len(wrong)} differ. The shortest:\n" + "\n".join(sorted(wrong, key=len)[:8])
    assert sole_causes >= {EXCEPTION, ITEMS, NO_SITE, EMPTY, CASE, TYPES, MISSING}
    assert min(agreed["y"], agreed["n"]) > 5000, agreed
