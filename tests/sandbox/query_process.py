"""Queries a collector through HTCondor's Python bindings, as a real Factory does.

Tests poll all the time, and starting and authenticating condor_status costs ten times what a query on a standing
security session does. This is a process of its own because the bindings have one configuration for all collectors,
and hold Python's lock while they wait for a frozen one.

It reads a constraint from each line, and writes a line of JSON: the ads as text, or the error.
"""

import json
import re
import sys

import htcondor2


def as_text(ad: htcondor2.classad.ClassAd) -> str:
    """As `condor_status -long` prints it, which quotes no name and passes any bytes."""
    try:
        text = ad.printOld()
    except UnicodeDecodeError as error:
        text = error.object.decode(errors="surrogateescape")
    return re.sub(r"^'(.*?)' = ", r"\1 = ", text, flags=re.MULTILINE)


def main(address: str) -> None:
    collector = htcondor2.Collector(address)
    for constraint in sys.stdin:
        try:
            reply = {"ads": "\n".join(map(as_text, collector.query(constraint=constraint)))}
        except RuntimeError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)


main(sys.argv[1])
