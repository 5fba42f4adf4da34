"""Files that are late, and mounts that hang: neither keeps a removal standing, nor the service from starting later."""

import ctypes
import os
import select
import signal
import struct

import pytest
from observing import OUR_ADS, await_removal, await_revocation, find_request

from sandbox.faults import pool_token_faults
from sandbox.processes import family
from sandbox.removal import is_revoked
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for


@pytest.fixture
def fuse_server(tmp_path):
    """Mounts `tmp_path` and answers no request, so that any call on it waits as on a dead NFS server."""
    libc, detach = ctypes.CDLL(None, use_errno=True), 2
    try:
        server = os.open("/dev/fuse", os.O_RDWR)
    except OSError as error:
        pytest.skip(f"FUSE is not available: {error}")
    options = f"fd={server},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
    if libc.mount(b"hung", bytes(tmp_path), b"fuse", 0, options.encode()) != 0:
        os.close(server)
        pytest.skip(f"cannot mount: {os.strerror(ctypes.get_errno())}")
    # It answers only FUSE_INIT, to allow parallel look-ups. Otherwise all but one would wait beyond a kill's reach.
    (request,), parallel_lookups = struct.unpack_from("Q", os.read(server, 1 << 20), 8), 1 << 18
    os.write(server, struct.pack("IiQ4I48x", 80, 0, request, 7, 31, 0, parallel_lookups))
    yield server
    os.close(server)
    libc.umount2(bytes(tmp_path), detach)


@pytest.fixture
def hung_mount(tmp_path, fuse_server):
    return tmp_path


@pytest.mark.threads
def test_mount_that_hangs_blocks_no_revocation_command_or_stop(lab, service, factory, hung_mount):
    service.put_secret("renewed", scitoken())
    (service.folder / "staged").write_text("text\n")
    service.configure(files=[{"path": "staged"}], credentials=[*service.config["credentials"], {
        "type": "scitoken", "file": "renewed", "trust_domain": "other",
        "renew": {"command": [str(hung_mount / "renew")]}}])
    service.environment["ASAN_OPTIONS"] = "detect_leaks=0"  # It would wait for the threads that are left hanging.
    service.start()
    await_removal(factory)

    for name in ("renewed", "staged", f"tokens/{factory.domain.name}/another"):
        (service.folder / "link").symlink_to(hung_mount / name.replace("/", "-"))
        (service.folder / "link").replace(service.folder / name)
    service.wait_for("the hang to be named",
                     lambda status: any("its file system does not answer" in line for line in status.warnings))
    assert not is_revoked(await_removal(factory))
    pool_token_faults(lab)["wrong token"].inject()
    await_revocation(factory)

    down = service.command("down")
    assert down.returncode == 0 and "does not answer" in down.stderr
    service.signal(signal.SIGTERM)
    wait_for("the service to end", lambda: all(each.zombie for each in family(service.pid)))
    service.kill()
    assert factory.collector.query(OUR_ADS) == []


def test_child_that_outlasts_its_kill_is_not_waited_for(service, fuse_server, hung_mount):
    service.configure(credentials=[*service.config["credentials"], {
        "type": "scitoken", "name": "hung", "trust_domain": "other", "timeout": "3s",
        "command": ["cat", str(hung_mount / "token")]}])
    service.start()
    wait_for("the look-up", lambda: select.select([fuse_server], [], [], 0)[0])
    os.read(fuse_server, 1 << 20)  # No signal ends the wait for a request that the server has taken.
    service.wait_for("the time-out", lambda status: any("did not end within 3s" in line for line in status.warnings))


def test_start_without_a_staged_file_revokes_and_may_be_retried(service, factory):
    service.start()
    await_removal(factory)
    service.kill()
    service.configure(files=[{"path": "late/setup.sh"}])
    failed = service.command("run")
    assert failed.returncode == 1 and "late/setup.sh" in failed.stderr
    assert is_revoked(find_request(factory))
    assert service.command("check", "--offline").returncode == 2
    assert service.execute([service.binary, "run", "--config", service.folder / "late/file.yaml"]).returncode == 1

    service.configure(intervall="1s")
    assert service.command("run").returncode == 2, "no retry can mend the text"
    service.configure(intervall=None)
    (service.folder / "late").mkdir()
    (service.folder / "late/setup.sh").write_text("true\n")
    service.start()
