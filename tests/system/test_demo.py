"""The demo is the first thing that people run."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import sandbox
from sandbox.processes import processes
from sandbox.waiting import PATIENCE


@pytest.fixture
def start_demo():
    """Also requires that the demo leaves no file and no process."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        started = []

        def start(**environment):
            environment.update(TMPDIR=folder, PYTHONPATH=str(Path(sandbox.__file__).parents[1]))
            started.append(subprocess.Popen([sys.executable, "-m", "sandbox.demo"], env={**os.environ, **environment},
                                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
            return started[-1]

        yield start
        for demo in started:
            demo.terminate()
            demo.wait()
        assert os.listdir(folder) == []
        assert [process for process in processes() if works_in(process, folder)] == []


def works_in(process, folder):
    try:
        return os.readlink(f"/proc/{process.pid}/cwd").startswith(folder)
    except OSError:
        return False


def test_demo_tells_its_story_in_a_screenful(start_demo):
    demo = start_demo()
    story, errors = demo.communicate(timeout=200)
    assert (demo.returncode, errors) == (0, ""), story + errors
    assert "stand-in" in story and "24 of 24 jobs" in story and re.search("submits [1-3] pilot", story), story
    assert "first cycle asks SiteB for" in story and "SiteA and SiteC for none" in story
    assert len(story.splitlines()) <= 35


def test_demo_cleans_up_after_ctrl_c(start_demo):
    demo = start_demo()
    assert any("pilots verify the stage" in line for line in demo.stdout)
    demo.send_signal(signal.SIGINT)
    _, errors = demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 1 and "interrupted" in errors


def test_demo_fails_if_the_service_does(start_demo):
    demo = start_demo(GLIDEPATH="false")
    _, errors = demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 1 and "The demo failed" in errors
