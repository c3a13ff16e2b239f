"""Each test runs in a process of its own, since a thread that another test left behind would rule out forking."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends signals")

PROGRAM = """
import os, signal, sys, threading, time
from pathlib import Path
from backstory._index.workers import in_processes

def work(batch):
    if batch == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if batch == "fail":
        raise RuntimeError
    if batch == "stay":
        print("staying", flush=True)
        threading.Event().wait()
    if batch == "slow":
        while not Path("last").exists():
            time.sleep(0.01)
    Path(batch).open("x").close()
    return [(batch, bytes(200_000), os.getpid())]

if __name__ == "__main__":
    if sys.argv[1] == "spawn":
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    try:
        for batch, data, pid in in_processes(work, sys.argv[2:], 2):
            assert len(data) == 200_000 and pid != os.getpid()
            print(batch, flush=True)
    except (OSError, RuntimeError):
        print("failed")
"""


@pytest.fixture(params=["fork", "spawn"])
def start(request, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "temporary").mkdir()

    def start(*batches):
        command = [sys.executable, "program.py", request.param, *batches]
        environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def test_each_batch_is_done_once_and_given_in_order_though_the_first_ends_last(start, tmp_path):
    batches = ["slow", *"abcdefgh", "last"]
    assert start(*batches).communicate(timeout=60)[0].split() == batches
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.mark.parametrize("trouble", ["die", "fail"])
def test_a_batch_that_is_lost_is_an_error(start, trouble):
    assert start(trouble, "a", "b").communicate(timeout=60)[0].split() == ["failed"]


def test_workers_end_with_their_parent(start):
    parent = start("stay", "stay")
    assert parent.stdout.readline().startswith("staying")
    parent.send_signal(signal.SIGKILL)
    parent.communicate(timeout=60)  # which ends only once no worker holds the pipe
    assert parent.returncode == -signal.SIGKILL
