"""Ending a long-running script early without cutting its clean-up short."""

import signal
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


def interrupt_once() -> None:
    """The first of these signals raises KeyboardInterrupt with its name; later ones do nothing."""

    def interrupt(number: int, _: FrameType | None) -> None:
        for each in SIGNALS:
            signal.signal(each, lambda *_: None)
        raise KeyboardInterrupt(signal.Signals(number).name)

    for each in SIGNALS:
        signal.signal(each, interrupt)
