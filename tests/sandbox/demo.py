"""Runs Glidepath on a private pool, tries to drain it with a wrong token, then gives it jobs that are hard to place.

Every number printed is read from the daemons, and every step is checked before it is told.
"""

import signal
import sys
import textwrap
import time

from .ads import Ad
from .domain import ToolFailed
from .interrupts import interrupt_once
from .lab import Lab, open_lab
from .pool import FRONTEND_USER
from .removal import is_revoked, lease_end, removal
from .schedd import RUNNING, Schedd
from .service import Status
from .standin.entry import Entry
from .standin.stage import BadStage
from .waiting import DidNotHappen, wait_for

JOBS_PER_SCHEDD = 12
SITE_CAPACITY = 3
QUEUED_PILOTS = 6
LARGE_JOB_MB = 5500
LARGE_PILOT_MB = 8192
CVMFS_JOBS = 3
SETTLE_SECONDS = 5
BLIND_CYCLES = 12  # a Frontend that reads failure as an empty pool asks for ALL in its eleventh
TIME_LIMIT_SECONDS = 170


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise DidNotHappen(otherwise)


class Demo:
    def __init__(self, lab: Lab, began: float) -> None:
        self.lab = lab
        self.began = began
        self.site = lab.factory.entry
        self.jobs = JOBS_PER_SCHEDD * len(lab.pool.schedds)
        self._released: set[tuple[str, int, int]] = set()

    def run(self) -> None:
        self.grow()
        self.lose_sight()
        self.regain_sight()
        self.serve_a_starved_job()
        self.find_the_only_site()
        self.finish()

    def grow(self) -> None:
        lab, site = self.lab, self.site
        print("A private pool of real HTCondor daemons, with IDTOKENS required. The Factory is a stand-in.")
        self.heading("1. Jobs arrive, and Glidepath asks for pilots")
        site.capacity = SITE_CAPACITY
        lab.pool.start_negotiator()
        for schedd in lab.pool.schedds:
            schedd.submit(JOBS_PER_SCHEDD)
        self.say(f"{len(self.queue())} jobs wait on {len(lab.pool.schedds)} schedds")

        lab.service.configure(
            policy="classic", safety={"settle": f"{SETTLE_SECONDS}s", "lease": "60s"},
            groups={"main": {"removal": {"track_requests": False}, "idle_glideins_per_entry": {"max": QUEUED_PILOTS}}})
        lab.service.start()
        wait_for("the Factory to accept a request for pilots", lambda: site.pilots)
        request = site.pilots[0].request.ad
        self.say(f"the Factory decrypts and accepts the request: keep {request['ReqIdleGlideins']} pilots queued, "
                 f"{request['ReqMaxGlideins']} at most in all")

        wait_for("the pilots to join the pool", lambda: len(lab.pool.slots()) == SITE_CAPACITY)
        identities = {slot["AuthenticatedIdentity"] for slot in lab.pool.slots()}
        self.say(f"{SITE_CAPACITY} pilots verify the stage and join as {', '.join(identities)}, "
                 "with the token that Glidepath minted")
        self.finish_jobs(leaving=self.jobs - 2 * SITE_CAPACITY)
        self.say(f"{len(self.completed())} jobs have completed; the site is full, and {len(site.idle)} pilots queue")

    def lose_sight(self) -> None:
        lab, site = self.lab, self.site
        self.heading("2. Glidepath's token is swapped for a wrong one, as in GlideinWMS issue 282")
        lab.service.wait_for("the gate to open", lambda status: status.gate_open)
        swapped = time.monotonic()
        lab.set_pool_token(lab.pool.domain.wrong_token(FRONTEND_USER))
        status = lab.service.wait_for("the gate to close", lambda status: status.failure("pool") == "authentication")
        require(not status.gate_open, "the gate stayed open")
        reason = next(reason for reason in status.reasons if reason["rule"] == "R1")
        self.say(f"the removal gate is closed {time.monotonic() - swapped:.1f} s later, by rule {reason['rule']}:")
        self.quote(f"{reason['source']}: {reason['detail']}")
        self.quote(f"remedy: {reason['remedy']}")

        self.finish_jobs(leaving=SITE_CAPACITY)
        self.say(f"the pilots work on: {len(self.completed())} jobs have completed, and none is left waiting")
        for status in lab.service.watch(BLIND_CYCLES):
            require(not status.gate_open and is_revoked(self.request()), "a removal was requested while blind")
        self.require_busy_pilots()
        require(site.idle and not site.removed, "queued pilots did not survive")
        self.say(f"after {BLIND_CYCLES} more blind cycles the request still says {removal(self.request())}: "
                 f"{len(site.running)} running and {len(site.idle)} queued pilots survive")

    def regain_sight(self) -> None:
        lab, site = self.lab, self.site
        self.heading("3. The right token is back, and now the surplus can be proven")
        restored = time.monotonic()
        lab.restore_tokens()
        wait_for("a removal", lambda: removal(self.request()) == "IDLE")
        waited = time.monotonic() - restored
        require(waited >= SETTLE_SECONDS, "the gate opened before the sources had settled")
        lease = (lease_end(self.request()) or 0) - time.time()
        require(lease > 0, "the removal is not a lease")
        self.say(f"{waited:.1f} s later (settle: {SETTLE_SECONDS}s) the request says IDLE, "
                 f"on a lease that lapses in {lease:.0f} s")
        wait_for("the queued pilots to be removed", lambda: not site.idle)
        self.require_busy_pilots()
        self.say(f"the Factory has removed {len(site.removed)} queued pilots; {len(site.running)} running ones stay")
        self.finish_jobs(leaving=0)
        completed = self.completed()
        require(all(job["NumJobStarts"] == 1 for job in completed), "a job was interrupted")
        self.say(f"{len(completed)} of {self.jobs} jobs have completed, none of them interrupted")

    def serve_a_starved_job(self) -> None:
        lab, site, schedd = self.lab, self.site, self.lab.pool.schedds[0]
        self.heading("4. A job needs more memory than the idle pilots have")
        with lab.factory.lock:
            site.attributes = {"GLIDEIN_MaxMemMBs": LARGE_PILOT_MB}
            site.capacity += 1
        wait_for("the pilots to be idle", lambda: all(slot["State"] == "Unclaimed" for slot in lab.pool.slots()))
        # Or a cycle could join the new job to an older reading of the slots, and rightly ask for a pilot.
        lab.service.wait_for("Glidepath to see that", lambda status: status.entry().get("busy_slots") == 0)
        schedd.submit(1, f"request_memory = {LARGE_JOB_MB}")
        lab.service.wait_for("the job to be seen", lambda status: status.entry().get("idle_jobs") == 1)
        for status in lab.service.watch():
            require(status.entry()["request"]["idle"] == 0 and not site.idle, "a pilot was asked for")
        self.say(f"`policy: classic` counts {len(lab.pool.slots())} idle slots that cannot run a job of "
                 f"{LARGE_JOB_MB} MB, and asks for no pilot")

        submitted = site.submitted
        lab.service.reload(policy="packing", attrs={"GLIDEIN_MaxMemMBs": LARGE_PILOT_MB})
        (job,) = wait_for("the job to run", lambda: schedd.jobs(RUNNING))
        new = site.submitted - submitted
        self.say(f"after a reload with `policy: packing` the Factory submits {new} pilot{'' if new == 1 else 's'} "
                 f"of {LARGE_PILOT_MB} MB, and the job runs")
        schedd.let_finish(job)
        wait_for("the job to complete", lambda: len(self.completed()) == self.jobs + 1)

    def find_the_only_site(self) -> None:
        lab, schedd = self.lab, self.lab.pool.schedds[0]
        self.heading("5. Jobs need CVMFS, which one of three sites has, and no entry's ad tells which")
        able = Entry("SiteB", capacity=1, node={"HAS_CVMFS": True})
        unable = Entry("SiteC", {"GLIDEIN_Max_Walltime": 4 * 3600}, capacity=1, node={"HAS_CVMFS": False})
        with lab.factory.lock:
            lab.factory.entries += [able, unable]
        for site in (able, unable):
            schedd.submit(1, f'requirements = TARGET.GLIDEIN_Site == "{site.name}"')
        wait_for("a job to run at each new site", lambda: len(schedd.jobs(RUNNING)) == 2)

        # From here on cycles begin only on demand, so that the first to see the jobs cannot be missed.
        lab.service.configure(interval="10m", safety={"lease": "30m"}, groups={"main": {"match": None}})
        lab.service.run_cycles_until("Glidepath to see the pilots", lambda status: not self.asked(status) and all(
            status.entry(site.name).get("busy_slots") for site in (able, unable)))
        schedd.submit(CVMFS_JOBS, "requirements = TARGET.HAS_CVMFS =?= true")
        asked = self.asked(lab.service.run_cycles_until(
            "the jobs to be seen", lambda status: status.entry(able.name).get("idle_jobs") == CVMFS_JOBS))
        require(list(asked) == [able.name], f"the first cycle asked for {asked}")
        self.say(f"Glidepath has seen a pilot of each; its first cycle asks {able.name} for {asked[able.name]} pilots, "
                 f"and {self.site.name} and {unable.name} for none")

        with lab.factory.lock:
            able.capacity += CVMFS_JOBS
        wait_for("the jobs to run", lambda: sum(
            f"_{able.name}_" in job["RemoteHost"] for job in schedd.jobs(RUNNING)) == 1 + CVMFS_JOBS)
        self.say(f"all {CVMFS_JOBS} jobs run at {able.name}, and the configuration has no `match`")

    def finish(self) -> None:
        seconds = self.lab.service.stop()
        wait_for("the requests to be withdrawn", lambda: not self.lab.factory.requests())
        require(not self.lab.factory.rejections, f"the Factory rejected {self.lab.factory.rejections[:1]}")
        self.say(f"on SIGTERM Glidepath withdraws its requests and ends in {seconds:.1f} s")

    def request(self) -> Ad:
        requests = self.lab.factory.requests()
        require(len(requests) == 1, f"the Factory has {len(requests)} requests")
        return requests[0]

    def asked(self, status: Status) -> dict[str, int]:
        """How many pilots are to be queued, at the sites where any are."""
        requests = {site.name: status.entry(site.name).get("request", {}) for site in self.lab.factory.entries}
        return {name: request["idle"] for name, request in requests.items() if request.get("idle")}

    def queue(self) -> list[tuple[Schedd, Ad]]:
        return [(schedd, job) for schedd in self.lab.pool.schedds for job in schedd.jobs()]

    def completed(self) -> list[Ad]:
        return [job for schedd in self.lab.pool.schedds for job in schedd.completed()]

    def finish_jobs(self, leaving: int) -> None:
        """Lets running jobs end until only so many are left, and the pilots are busy with those."""

        def advance() -> bool:
            running = [(schedd, job) for schedd, job in self.queue() if job["JobStatus"] == RUNNING]
            for schedd, job in running:
                if self.jobs - len(self._released) > leaving:
                    schedd.let_finish(job)
                    self._released.add((schedd.name, job["ClusterId"], job["ProcId"]))
            return len(running) == min(leaving, SITE_CAPACITY) and len(self.completed()) == self.jobs - leaving

        wait_for("jobs to complete", advance)

    def require_busy_pilots(self) -> None:
        alive = [pilot for pilot in self.site.running if pilot.startd and pilot.startd.running]
        busy = [job for _, job in self.queue() if job["JobStatus"] == RUNNING]
        require(len(alive) == len(busy) == SITE_CAPACITY, "a running pilot was lost")

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def say(self, text: str) -> None:
        print(f"{time.monotonic() - self.began:5.0f} s  {text}", flush=True)

    def quote(self, text: str) -> None:
        print(textwrap.fill(text, 110, initial_indent=" " * 11, subsequent_indent=" " * 13), flush=True)


def main() -> int:
    began = time.monotonic()
    interrupt_once()
    signal.alarm(TIME_LIMIT_SECONDS)
    log = ""
    try:
        with open_lab(schedds=2) as lab:
            try:
                Demo(lab, began).run()
            finally:
                log = lab.service.log()
    except KeyboardInterrupt as cause:
        out_of_time = str(cause) == "SIGALRM"
        print(f"\nThe demo {'ran out of time' if out_of_time else 'was interrupted'}, and has cleaned up.",
              file=sys.stderr)
        return 1
    except (AssertionError, BadStage, ToolFailed) as failure:
        print(f"\nThe demo failed: {failure}\nGlidepath's log ends:", *log.splitlines()[-15:], sep="\n",
              file=sys.stderr)
        return 1
    print(f"\nEvery step happened, in {time.monotonic() - began:.0f} s. The pool is gone again.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
