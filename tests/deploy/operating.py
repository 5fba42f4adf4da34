"""What an operator does on a host that has the package."""

import json
import subprocess
from collections.abc import Callable

from machines import Machine

from sandbox.ads import Ad
from sandbox.installing import admit, paste, steps_left
from sandbox.lab import Lab
from sandbox.waiting import wait_for

CONFIG = "/etc/glidepath/glidepath.yaml"


def set_up(host: Machine, lab: Lab) -> None:
    """As docs/guide/install.md has it, but with the lab's short times."""
    factory = lab.factory
    admit(lab, "myvo@lab")
    lab.pool.schedds[0].submit(30)
    (host.root / "etc/condor/config.d/50-pool").write_text(
        f"COLLECTOR_HOST = {lab.pool.collector.address}\nTRUST_DOMAIN = lab\n")
    print(host.run(f"glidepath init --name myvo --factory {factory.collector.address} --make-key "
                   f"--factory-identity {factory.identity} --my-identity {factory.frontend_identity}"))
    with open(host.root / CONFIG[1:], "a") as file:
        file.write(f"interval: 1s\nsafety: {json.dumps(lab.service.config['safety'])}\n")
    host.run("mkdir /etc/systemd/system/glidepath.service.d; cd /etc/systemd/system/glidepath.service.d; "
             r"printf '[Service]\nWatchdogSec=10s\n' >test.conf; systemctl daemon-reload")

    def here(step: str) -> None:
        host.run(f"cd /desk\n{step}")

    def only_the_start_is_left() -> list[str]:
        result = check(host)
        steps = steps_left(result.stdout)
        return steps if result.returncode == 0 and len(steps) == 1 else []

    print(first := check(host).stdout)
    paste(lab, steps_left(first), here)
    paste(lab, wait_for("check to pass", only_the_start_is_left), here)
    assert (host.unit("ActiveState"), host.unit("UnitFileState")) == ("active", "enabled")
    await_request(lab)


def check(host: Machine) -> subprocess.CompletedProcess[str]:
    return host.attempt(f"glidepath check --config {CONFIG}")


def await_request(lab: Lab, condition: Callable[[Ad], bool] = lambda ad: ad["ReqIdleGlideins"] > 0) -> None:
    wait_for("the request", lambda: (request := lab.factory.entry.requests.get("myvo.main")) and condition(request.ad))


def await_status(host: Machine, text: str) -> None:
    wait_for(f"systemctl to show {text!r}", lambda: text in host.unit("StatusText"))


def reload_with_a_change(host: Machine, lab: Lab) -> None:
    """`systemctl reload` returns with the outcome."""
    host.run(f"cp {CONFIG} /root/good; echo 'setle: 1s' >>{CONFIG}")
    assert host.attempt("systemctl reload glidepath").returncode != 0
    assert host.unit("ActiveState") == "active" and "RELOAD FAILED" in host.unit("StatusText")
    host.run(f"cp /root/good {CONFIG}; sed -i 's/^  main:/&\\n    idle_glideins_lifetime: {{max: 777}}/' {CONFIG}")
    host.run("systemctl reload glidepath")
    assert "RELOAD FAILED" not in host.unit("StatusText")
    await_request(lab, lambda request: str(request["ReqIdleLifetime"]) == "777")
