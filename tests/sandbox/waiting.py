"""Waiting on conditions, with deadlines generous enough for a loaded machine."""

import time
from collections.abc import Callable

PATIENCE = 60.0
POLL = 0.3


class DidNotHappen(AssertionError):
    """Something that the caller was waiting for, or relying on, did not come about."""


def wait_for[T](what: str, probe: Callable[[], T | None], timeout: float = PATIENCE, poll: float = POLL) -> T:
    """Returns the first truthy value of `probe`."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise DidNotHappen(f"waited {timeout:.0f} s for {what}")
        time.sleep(poll)
    return found
