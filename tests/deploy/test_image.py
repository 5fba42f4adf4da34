"""The image, run as the Kubernetes manifest would run it: read-only, not root, its secrets in a projected volume."""

import os
import shlex
import signal
from pathlib import Path

import pytest
from images import buildah, container, settings_of

from sandbox.installing import project_volume
from sandbox.lab import POOL_TOKEN
from sandbox.service import Status
from sandbox.waiting import wait_for

USER = 8319


@pytest.fixture
def files(lab):
    """The lab's configuration and secrets, for /etc/glidepath."""
    lab.pool.schedds[0].submit(30)
    folder = lab.service.folder
    lab.service.configure(state_dir=None, stage={"dir": None}, monitor={"listen": "0.0.0.0:9319"},
                          credentials=[{**lab.service.config["credentials"][0], "file": "pilot.scitoken"}])
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    project_volume(lab.folder / "settings", files, USER)
    return files


def test_buildah_runs_a_cycle(image, lab, files):
    with container(image) as name:
        def run(*command):
            # HTCondor's tools stall unless the host's name resolves, and buildah adds none to /etc/hosts.
            return buildah("run", "--network=host", "--hostname=localhost",
                           f"--volume={lab.folder}/settings:/etc/glidepath:ro", name, *command)

        assert run("id", "-u") == str(USER)
        assert run("sh", "-c", "command -v clang++ g++ meson || true") == ""
        plan = wait_for("a cycle with a collector old enough", lambda: run(
            "sh", "-c", "plan=$(glidepath plan --json -c /etc/glidepath/glidepath.yaml) && echo \"$plan\" || true"))
        entry = Status(plan).entry()
        assert (entry["idle_jobs"], entry["request"]["idle"], entry["request"]["max"]) == (30, 10, 35)


@pytest.mark.parametrize("entrypoint", [None, ["glidepath"]], ids=["as_shipped", "without_tini"])
def test_service_as_first_process(image, lab, files, cleanup, start_machine, entrypoint):
    settings = settings_of(image)
    assert settings["User"] == f"{USER}:{USER}"
    (state := lab.folder / "volume").mkdir()
    os.chown(state, 0, USER)
    state.chmod(0o2770)
    machine = start_machine(
        Path(buildah("mount", cleanup.enter_context(container(image)))),
        ["--read-only", "--user=glidepath", "--no-new-privileges=yes", f"--bind={state}:/var/lib/glidepath",
         f"--bind-ro={lab.folder}/settings:/etc/glidepath"],
        [*(entrypoint or settings["Entrypoint"]), *settings["Cmd"]])

    def as_user(*command):
        return machine.attempt(shlex.join(command), f"--setuid={USER}", f"--setgid={USER}")

    def await_gate(is_open):
        wait_for(f"the gate's being open to be {is_open}", lambda: Status(
            as_user("glidepath", "status", "--json", *settings["Cmd"][1:]).stdout).gate_open == is_open)

    def is_healthy():
        return as_user(*settings["Healthcheck"]["Test"][1:]).returncode == 0

    wait_for("the Factory to queue pilots", lambda: lab.factory.entry.idle)
    await_gate(True)
    assert is_healthy()
    assert as_user("curl", "--fail", "http://127.0.0.1:9319/readyz").returncode == 0

    wrong = lab.pool.domain.wrong_token("frontend").encode()
    project_volume(lab.folder / "settings", {**files, POOL_TOKEN: wrong}, USER)
    await_gate(False)
    assert is_healthy()
    project_volume(lab.folder / "settings", files, USER)
    await_gate(True)

    machine.signal(signal.SIGTERM)
    assert (machine.exit_status(), lab.factory.requests()) == (0, [])
    assert (state / "state.json").exists() and list((state / "stage").glob("description.*"))
