"""ClassAds in the one-attribute-a-line form that HTCondor's tools read and print."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import classad2


class Expression(str):
    """Text that goes into an ad unquoted."""


class Ad(Mapping[str, Any]):
    """Names are case-sensitive, as they are to a Factory. An expression is evaluated each time it is read."""

    def __init__(self, text: str) -> None:
        self.source = {name: value for name, _, value in (line.partition(" = ") for line in text.splitlines())}

    def __getitem__(self, name: str) -> Any:
        text = self.source[name]
        inner = text[1:-1]
        if text == f'"{inner}"' and '"' not in inner.replace('\\"', ""):
            return inner.replace('\\"', '"')
        value = classad2.ExprTree(text).eval()
        return None if isinstance(value, classad2.Value) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self.source)

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"Ad({self.source.get('Name')})"


def parse_ads(text: str) -> list[Ad]:
    return [Ad(block.strip()) for block in text.split("\n\n") if block.strip()]


def literal(value: object) -> str:
    if isinstance(value, str) and not isinstance(value, Expression):
        return '"' + value.replace('"', '\\"').replace("\n", "\\n") + '"'
    return str(value)


def format_ads(ads: Iterable[Mapping[str, object]]) -> str:
    """An attribute whose value is None is left out."""
    return "\n".join(
        "".join(f"{name} = {literal(value)}\n" for name, value in ad.items() if value is not None) for ad in ads)
