"""What operators and Kubernetes do for a new frontend: paste what `check` lists, and mount a Secret."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from .account import as_account, make_folder
from .collector import Collector
from .domain import SYSTEM_PATH
from .lab import Lab
from .tokens import scitoken


def admit(lab: Lab, identity: str) -> None:
    """Makes the pool one that allows this identity, and has yet to get a key for pilots."""
    (lab.pool.folder / "keys" / "FRONTEND").unlink()
    for daemon in lab.pool.daemons:
        levels = ("ALLOW_READ", "ALLOW_DAEMON") if isinstance(daemon, Collector) else ("ALLOW_READ",)
        daemon.reconfigure(**{level: f"{daemon.settings[level]} {identity}" for level in levels})


def steps_left(check_output: str) -> list[str]:
    """Each is a comment that says where to run it, and its commands."""
    return re.findall(r"^# .*\n(?:.+\n)+", check_output.partition("\nLeft to do:\n")[2], re.MULTILINE)


def paste(lab: Lab, steps: list[str], here: Callable[[str], object]) -> None:
    """Runs each step on the host that it names. All share `desk(lab)` as their folder, in place of copying."""
    (desk(lab) / "pilot.scitoken").write_text(scitoken())
    for step in steps:
        if step.startswith("# Here"):
            here(step)
            continue
        if key := re.search(r"with a copy of (/.+?): ", step):
            here(f"install -m 644 {shlex.quote(key[1])} .")
        collector = lab.factory.collector if step.startswith("# On the Factory") else lab.pool.collector
        # condor_reconfig talks to a master, and the lab has none.
        subprocess.run(as_account("sh", "-ec", f"condor_reconfig() {{ :; }}\n{step}"), cwd=desk(lab), check=True,
                       env={"PATH": SYSTEM_PATH, "CONDOR_CONFIG": str(collector.folder / "config")})
        if "condor_reconfig" in step:
            collector.reconfigure()


def desk(lab: Lab) -> Path:
    return make_folder(lab.folder / "desk")


def project_volume(folder: Path, files: Mapping[str, bytes], group: int) -> None:
    """Writes or updates a volume as a kubelet does: read-only for a group, behind links that switch at once."""
    folder.mkdir(exist_ok=True)
    data = folder / "..data"
    old, new = data.resolve() if data.exists() else None, Path(tempfile.mkdtemp(prefix="..", dir=folder))
    new.chmod(0o755)
    for name, content in files.items():
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        (new / name).write_bytes(content)
        (new / name).chmod(0o440)
        os.chown(new / name, -1, group)
    (folder / "..data_tmp").symlink_to(new.name)
    (folder / "..data_tmp").replace(data)
    for name in {name.split("/")[0] for name in files}:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    if old:
        shutil.rmtree(old)
