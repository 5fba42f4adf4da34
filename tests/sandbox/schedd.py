"""A real condor_schedd, and the jobs in its queue."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .account import ACCOUNT, write_file
from .ads import Ad, literal, parse_ads
from .daemon import Daemon
from .domain import TrustDomain
from .waiting import wait_for

IDLE, RUNNING = 1, 2

# A job runs until it is told to finish, so that no story depends on the machine's speed.
JOB_SCRIPT = 'until [ -e "$1" ]; do /usr/bin/sleep 0.3; done\n'

# What a cluster's jobs share, and what each has of its own.
QueuedCluster = tuple[Mapping[str, object], Sequence[Mapping[str, object]]]


def _queue_log(clusters: Sequence[QueuedCluster], first: int, schedd: str) -> Iterator[str]:
    def ad(key: str, attributes: Mapping[str, object]) -> Iterator[str]:
        yield f"101 {key} Job Machine\n"
        yield from (f"103 {key} {name} {literal(value)}\n" for name, value in attributes.items())

    now = int(time.time())
    usual = {"Cmd": "/usr/bin/true", "Iwd": "/tmp", "QDate": now, "JobPrio": 0, "ImageSize": 1, "RequestMemory": 2000,
             "RequestDisk": 1, "MinHosts": 1, "MaxHosts": 1, "CurrentHosts": 0, "Requirements": True}
    yield from ad("0.0", {"NextClusterNum": first + len(clusters)})
    for number, (shared, jobs) in enumerate(clusters, first):
        owner = shared.get("Owner", ACCOUNT.pw_name)
        yield from ad(f"0{number}.-1", {"ClusterId": number, "Owner": owner, "User": f"{owner}@lab", **usual, **shared})
        for process, own in enumerate(jobs):
            job = f"{number}.{process}"
            yield from ad(job, {"ProcId": process, "GlobalJobId": f"{schedd}#{job}#{now}", **own})


class Schedd(Daemon):
    def __init__(self, folder: Path, domain: TrustDomain, name: str, settings: Mapping[str, str]) -> None:
        self._address_file = folder / "address"
        super().__init__("condor_schedd", folder, {
            **domain.daemon_settings(),
            "SCHEDD_NAME": name,
            "SCHEDD_ADDRESS_FILE": str(self._address_file),
            "SCHEDD_INTERVAL": "2",
            "SCHEDD_MIN_INTERVAL": "1",
            "MAX_JOBS_RUNNING": "1000",
            # A schedd and a negotiator that call each other at the same moment can both hang for 20 s.
            "SCHEDD_SEND_RESCHEDULE": "false",
            **settings,
        })
        self.name = name
        self.domain = domain
        self._script = write_file(folder / "job.sh", JOB_SCRIPT)

    def start(self) -> None:
        super().start()
        wait_for(f"{self.name} to write its address", self._address_file.exists, poll=0.02)

    def submit(self, count: int, commands: str = "", **attributes: object) -> None:
        """Queues jobs with further submit commands and custom attributes."""
        description = [
            "executable = /usr/bin/sh",
            f"arguments = {self._script} {self.folder}/finish.$(Cluster).$(Process)",
            f"initialdir = {self.folder}",
            "transfer_executable = false",
            "should_transfer_files = yes",
            "request_memory = 16",
            "request_disk = 16",
            commands,
            *(f"My.{name} = {literal(value)}" for name, value in attributes.items()),
            f"queue {count}\n",
        ]
        self.run("condor_submit", "-", stdin="\n".join(description))

    def write_queue(self, clusters: Sequence[QueuedCluster], first: int = 1) -> None:
        """Gives the schedd these jobs at its next start. That takes seconds, where submitting them would take minutes,
        and their owners need no accounts."""
        write_file(self.folder / "spool" / "job_queue.log", "".join(_queue_log(clusters, first, self.name)))

    def jobs(self, status: int | None = None) -> list[Ad]:
        constraint = f"JobStatus == {status}" if status else "true"
        return parse_ads(self.run("condor_q", "-allusers", "-constraint", constraint, "-long",
                                  "-attributes", "ClusterId,ProcId,JobStatus,RemoteHost,NumJobStarts"))

    def let_finish(self, job: Ad) -> None:
        write_file(self.folder / f"finish.{job['ClusterId']}.{job['ProcId']}", "")

    def completed(self) -> list[Ad]:
        """The jobs that ran to their end and exited 0."""
        history = self.folder / "spool" / "history"
        if not history.exists():
            return []
        return parse_ads(self.run("condor_history", "-file", str(history), "-long",
                                  "-constraint", "JobStatus == 4 && ExitCode == 0"))

    def remove_jobs(self, constraint: str = "true") -> None:
        self.run("condor_rm", "-constraint", constraint)

    def run(self, *command: str, stdin: str = "") -> str:
        """Runs a tool against this schedd as the jobs' owner, without asking a collector."""
        return self.domain.run(*command, user=ACCOUNT.pw_name, stdin=stdin, SCHEDD_ADDRESS_FILE=str(self._address_file))
