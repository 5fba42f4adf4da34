"""Token folders as people really leave them."""

import textwrap

from observing import await_failure, await_removal

from sandbox.lab import POOL_TOKEN
from sandbox.pool import FRONTEND_USER


def test_untidy_folder_serves_and_a_kill_leaves_nothing_for_long(lab, service, factory, schedd):
    copies = service.folder / "tmp"
    copies.mkdir()
    service.environment["TMPDIR"] = str(copies)
    token = lab.pool.domain.token(FRONTEND_USER)
    service.put_secret("tokens/pool/a-note", "renew in May\r\n".encode("utf-16"))
    service.put_secret(POOL_TOKEN, "\r\n".join(textwrap.wrap(token, 64, break_on_hyphens=False)).encode("utf-8-sig"))
    service.start()
    await_removal(factory)

    schedd.freeze()  # so that a call keeps its copy
    list(service.watch(3))
    service.kill()
    (left,) = copies.iterdir()
    schedd.thaw()
    service.put_secret(POOL_TOKEN + "~", token)
    lab.set_pool_token(lab.pool.domain.token(FRONTEND_USER, lifetime=-60))
    service.start()
    assert not left.exists()
    assert "expired at" in await_failure(service, "pool", "authentication").failing[0]["failure"]["remedy"]
