"""Images and roots, made without a registry and kept in the cache between runs."""

import contextlib
import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BASE = "localhost/debian-trixie"

# Left to itself buildah raises these limits, which root may not do in every container.
RUN_OPTIONS = ["--network=host", *(f"--ulimit={name}={resource.getrlimit(limit)[1]}" for name, limit in
                                   (("nproc", resource.RLIMIT_NPROC), ("nofile", resource.RLIMIT_NOFILE)))]


def output(*command: str | Path, **options: Any) -> str:
    return str(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout).strip()


def _buildah_command(*arguments: str | Path) -> list[str | Path]:
    store = Path(os.environ["GLIDEPATH_CACHE"]) / "images"
    (store / "tmp").mkdir(parents=True, exist_ok=True)
    return ["env", "BUILDAH_ISOLATION=chroot", f"TMPDIR={store}/tmp", "buildah", "--root", store / "root",
            "--runroot", store / "run", "--storage-driver", os.environ.get("STORAGE_DRIVER", "overlay"), *arguments]


def buildah(*arguments: str | Path) -> str:
    return output(*_buildah_command(*arguments))


@contextlib.contextmanager
def container(image: str) -> Iterator[str]:
    name = buildah("from", "--pull-never", *RUN_OPTIONS, image)
    try:
        yield name
    finally:
        buildah("rm", name)


def make_base() -> None:
    """A minimal Debian 13, in place of the official image."""
    if f"{BASE}:latest" in buildah("images", "--format", "{{.Name}}:{{.Tag}}").split():
        return
    with tempfile.TemporaryDirectory() as folder, container("scratch") as name:
        output("mmdebstrap", "--variant=apt", "--dpkgopt=force-unsafe-io", "--aptopt=Acquire::Retries 3",
               "trixie", f"{folder}/base.tar", os.environ["DEBIAN_MIRROR"])
        buildah("add", name, f"{folder}/base.tar", "/")
        buildah("commit", name, BASE)


def build(tag: str, file: Path, context: Path, **arguments: str) -> str:
    make_base()
    flags = [f"--build-arg={name}={value}" for name, value in {"BASE": BASE, **arguments}.items()]
    subprocess.run(_buildah_command("build", "--layers", "--format=docker", "--pull-never", *RUN_OPTIONS, *flags,
                                    "--file", file, "--tag", tag, context), check=True)
    return tag


def settings_of(image: str) -> dict[str, Any]:
    return dict(json.loads(buildah("inspect", "--type=image", image))["Docker"]["config"])
