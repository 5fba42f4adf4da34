"""`./dev bench`: runs the benchmarks, prints a table, and writes the same as JSON."""

import argparse
import json
import lzma
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from sandbox.lab import open_lab

from . import crowd, meter, stopping
from .meter import Cost
from .real_pool import RealPool
from .workload import PYTHON_MATCH, Workload

CHECKOUT = Path(__file__).parents[2]
PHASES = ("observe", "plan", "gate", "publish")
POLICIES = ("classic", "packing")
LARGEST = Workload(jobs=760_000, shapes=20_000, slots=300_000, entries=1_000, groups=20, schedds=20, running=True,
                   interval=120)

Rows = Iterator[tuple[str, Cost]]


@contextmanager
def _running(binary: str, pool: RealPool) -> Iterator[None]:
    ours, pool.lab.service.binary = pool.lab.service.binary, binary
    yield
    pool.lab.service.binary = ours


def _under_each_policy(pool: RealPool, name: str, workload: Workload, with_cold: bool = True,
                       baseline: str | None = None) -> Rows:
    for policy in POLICIES:
        pool.load(replace(workload, policy=policy))
        cold, warm = meter.cold_and_warm(pool)
        if with_cold:
            yield f"{name}, {policy}: cold", cold
        yield f"{name}, {policy}: warm", warm
        if baseline:
            with _running(baseline, pool):
                yield f"{name}, {policy}: baseline", meter.cold_and_warm(pool)[1]


def _another_frontend(program: str, pool: RealPool) -> Cost:
    of_schedds, cpu, began = meter.daemons_cpu(pool.schedds), meter.cpu_of(os.getpid())[1], time.monotonic()
    subprocess.run([program, pool.lab.service.config_file, PYTHON_MATCH, str(pool.workload.groups)],
                   check=True, stdout=sys.stderr)
    return Cost(time.monotonic() - began, meter.cpu_of(os.getpid())[1] - cpu,
                schedd_cpu_s=meter.daemons_cpu(pool.schedds) - of_schedds)


def real(options: argparse.Namespace) -> Rows:
    with open_lab() as lab:
        pool = RealPool(lab)
        for name, workload in (("1 group", Workload()), ("20 groups", Workload(groups=20))):
            yield from _under_each_policy(pool, name, workload, baseline=options.baseline)
            pool.load(workload)
            yield f"{name}: traffic", meter.traffic(pool)
            if options.baseline:
                with _running(options.baseline, pool):
                    yield f"{name}: baseline's traffic", meter.traffic(pool)
            if options.beside:
                yield f"{name}: beside", _another_frontend(options.beside, pool)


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
        yield from _under_each_policy(RealPool(lab), "largest", LARGEST)


def schedds(_: argparse.Namespace) -> Rows:
    with open_lab() as lab:
        pool = RealPool(lab)
        pool.load(Workload(schedds=500, whole_slot_ads=False))
        run = crowd.cycles(pool)
        yield "500 schedds, 50 silent: cold", next(run)
        yield "500 schedds, 50 silent: warm", meter.median([next(run) for _ in range(meter.WARM_CYCLES)])


def scaling(_: argparse.Namespace) -> Rows:
    base = Workload(groups=2, schedds=2, whole_slot_ads=False)
    with open_lab() as lab:
        pool = RealPool(lab)
        yield from _under_each_policy(pool, "base", base, with_cold=False)
        for name in ("jobs", "shapes", "schedds", "groups", "slots", "entries"):
            larger = replace(base, **{name: 10 * getattr(base, name)})
            yield from _under_each_policy(pool, f"10 x {name}", larger, with_cold=False)


def stop(_: argparse.Namespace) -> Rows:
    for name, hang in stopping.HANGS.items():
        yield f"stop: {name}", Cost(stopping.seconds_to_stop(hang))


BENCHMARKS: dict[str, Callable[[argparse.Namespace], Rows]] = {
    "real": real, "matching": matching, "largest": largest, "schedds": schedds, "scaling": scaling,
    "stop": stop}

COLUMNS = {"wall s": "wall_s", "CPU s": "cpu_s", "of tools": "tools_cpu_s", "peak MB": "peak_mb",
           "schedds": "schedd_cpu_s", "collect.": "collector_cpu_s", "MB to F": "to_factory_mb",
           "MB from": "from_factory_mb"}


def _line(name: str, cells: list[str]) -> None:
    print(f"{name:<34}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--json", type=Path, default=Path("build/bench.json"), help="where the JSON goes")
    parser.add_argument("--baseline", metavar="BINARY", help="in `real`, measure this other build of Glidepath too")
    parser.add_argument("--beside", metavar="PROGRAM",
                        help="in `real`, measure this other frontend too, as: PROGRAM CONFIG PYTHON_MATCH GROUPS")
    options = parser.parse_args()

    results = {}
    _line("", [*COLUMNS, *PHASES])
    for benchmark in options.names or BENCHMARKS:
        for name, cost in BENCHMARKS[benchmark](options):
            figures = [*(getattr(cost, each) for each in COLUMNS.values()), *map(cost.phases_s.get, PHASES)]
            _line(name, ["-" if each is None else f"{each:.{0 if each is cost.peak_mb else 2}f}" for each in figures])
            results[name] = asdict(cost)
    options.json.write_text(json.dumps(results, indent=2) + "\n")
    print(f"The same as JSON: {options.json}")


main()
