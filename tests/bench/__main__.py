"""`./dev bench`: runs the benchmarks, prints a table, and writes the same as JSON."""

import argparse
import json
import lzma
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from sandbox.lab import open_lab

from . import fake_pool, meter, real_pool
from .meter import Cost
from .workload import PYTHON_MATCH, Workload

CHECKOUT = Path(__file__).parents[2]
PHASES = ("observe", "plan", "gate", "publish")
LARGEST = Workload(jobs=760_000, shapes=20_000, slots=300_000, entries=1_000, groups=20, schedds=50, running=True)

Rows = Iterator[tuple[str, Cost]]


def real(options: argparse.Namespace) -> Rows:
    with open_lab() as lab:
        real_pool.load(lab, Workload())
        for workload in (Workload(), Workload(groups=20)):
            name = f"real daemons, {workload.groups} group{'s' * (workload.groups > 1)}"
            real_pool.configure(lab, workload)
            cold, warm = meter.cold_and_warm(lab, workload)
            lab.service.stop()
            yield f"{name}: cold", cold
            yield f"{name}: warm", warm
            yield f"{name}: floor", meter.floor(lab, workload)
            if options.beside:
                of_schedd, cpu, began = meter.schedd_cpu(lab), meter.cpu_of(os.getpid())[1], time.monotonic()
                subprocess.run([options.beside, lab.service.config_file, PYTHON_MATCH, str(workload.groups)],
                               check=True, stdout=sys.stderr)
                yield f"{name}: beside", Cost(time.monotonic() - began, meter.cpu_of(os.getpid())[1] - cpu,
                                              schedd_cpu_s=meter.schedd_cpu(lab) - of_schedd)


def matching(_: argparse.Namespace) -> Rows:
    vectors = CHECKOUT / "tests" / "vectors" / "large.jsonl.xz"
    runner = CHECKOUT / "build" / "release" / "tests" / "run-conformance"

    def conformance() -> Cost:
        began, cpu = time.monotonic(), meter.cpu_of(os.getpid())[1]
        subprocess.run(["sh", "-c", 'xz -dc "$0" | "$1" -', vectors, runner], check=True, stdout=subprocess.DEVNULL)
        return Cost(time.monotonic() - began, meter.cpu_of(os.getpid())[1] - cpu)

    scenario = json.loads(lzma.decompress(vectors.read_bytes()))
    shapes = {(batch["attrs"]["DESIRED_Sites"], batch["attrs"]["RequestCpus"]): batch["attrs"]
              for schedd in scenario["schedds"] for batch in schedd["jobs"]}
    entries = [{"attrs": entry} for entry in scenario["entries"]]
    # Compiled into the loop itself, which is the quickest that CPython can do it.
    loop = eval(f"lambda: sum(1 for job in shapes for glidein in entries if {scenario['config']['match_expr']})",
                {"shapes": list(shapes.values()), "entries": entries})

    def bare_python() -> Cost:
        began, cpu = time.monotonic(), time.process_time()
        loop()
        return Cost(time.monotonic() - began, time.process_time() - cpu)

    for name, run in (("large vector: ./dev conformance", conformance), ("large vector: bare CPython", bare_python)):
        yield name, meter.median([run() for _ in range(5)])


def largest(_: argparse.Namespace) -> Rows:
    with open_lab() as lab:
        fake_pool.load(lab, LARGEST)
        cold, warm = meter.cold_and_warm(lab, LARGEST)
        yield "fake tools, largest: cold", cold
        yield "fake tools, largest: warm", warm
        status, stop = meter.promptness(lab.service, warm.wall_s)
        yield "fake tools, largest: slowest status", Cost(status, None)
        yield "fake tools, largest: SIGTERM", Cost(stop, None)


def scaling(_: argparse.Namespace) -> Rows:
    base = Workload()
    workloads = {"as on real daemons": base,
                 "10 x jobs and shapes": replace(base, jobs=10 * base.jobs, shapes=10 * base.shapes),
                 "10 x slots": replace(base, slots=10 * base.slots),
                 "10 x entries": replace(base, entries=10 * base.entries),
                 "10 x groups": replace(base, groups=10 * base.groups),
                 "every job different": replace(base, shapes=base.jobs)}
    with open_lab() as lab:
        for name, workload in workloads.items():
            fake_pool.load(lab, workload)
            cold, warm = meter.cold_and_warm(lab, workload)
            lab.service.stop()
            if workload.shapes == workload.jobs:
                yield f"fake tools, {name}: cold", cold
            yield f"fake tools, {name}: warm", warm


BENCHMARKS: dict[str, Callable[[argparse.Namespace], Rows]] = {
    "real": real, "matching": matching, "largest": largest, "scaling": scaling}


def _line(name: str, cells: list[str]) -> None:
    print(f"{name:<42}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--json", type=Path, default=Path("build/bench.json"), help="where the JSON goes")
    parser.add_argument("--beside", metavar="PROGRAM",
                        help="measure this too on the real daemons, as: PROGRAM CONFIG PYTHON_MATCH GROUPS")
    options = parser.parse_args()

    results = {}
    _line("", ["wall s", "CPU s", "of tools", "peak MB", "schedd s", *PHASES])
    for benchmark in options.names or BENCHMARKS:
        for name, cost in BENCHMARKS[benchmark](options):
            if name.startswith("fake"):
                cost.schedd_cpu_s = None
            figures = [cost.wall_s, cost.cpu_s, cost.tools_cpu_s, cost.peak_mb, cost.schedd_cpu_s,
                       *map(cost.phases_s.get, PHASES)]
            _line(name, ["-" if each is None else f"{each:.{0 if each is cost.peak_mb else 2}f}" for each in figures])
            results[name] = asdict(cost)
    options.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"The same as JSON: {options.json}")


main()
