import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import AUGMENTED, commands, contents, soon

import tfshard

forking = multiprocessing.get_context("fork")


def shared_mappings() -> int:
    return Path("/proc/self/maps").read_text().count("/memfd:tfshard") if sys.platform == "linux" else 0


def test_leaving_the_loop_leaves_nothing(data: Path) -> None:
    loader, before = tfshard.Loader(data, **AUGMENTED), (shared_mappings(), psutil.Process().num_fds())
    for batch in loader:
        (child,) = commands()
        assert not child.net_connections("inet")
        assert sys.platform != "linux" or shared_mappings() > before[0]
        del batch
        break
    assert not commands()
    with pytest.raises(ZeroDivisionError):
        for batch in loader:
            _ = len(batch.pop("keys")) / 0
    del batch
    assert not commands()
    assert shared_mappings() == before[0] and psutil.Process().num_fds() < before[1]


def test_whole_epochs_share_one_child(data: Path) -> None:
    loader = tfshard.Loader(data, **AUGMENTED)
    first, reference = commands(), contents(loader)
    batches = iter(loader)
    counted = contents(next(batches) for _ in range(len(loader)))
    del batches
    assert len(counted) == len(contents(loader)) == len(reference)
    assert commands() == first
    del loader
    assert not commands()


def test_a_dead_child_is_an_error(data: Path) -> None:
    loader = tfshard.Loader(data, batch=5, transform="resize=600")
    wanted, got = contents(loader), []
    loader.set_epoch(0)
    with pytest.raises(tfshard.Error, match="killed by signal 9"):
        for batch in loader:
            got += contents([batch])
            for child in commands():
                child.kill()
    loader.load_state_dict(loader.state_dict())
    assert got + contents(loader) == wanted


def test_a_missing_command_is_an_error(data: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name, message in (("/missing/tfshard", "cannot start"), ("false", "exit code 1")):
        monkeypatch.setenv("TFSHARD", name)
        with pytest.raises(tfshard.Error, match=message):
            tfshard.Loader(data)


def test_ctrl_c_ends_a_wait(data: Path) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    loader = tfshard.Loader(data)
    commands()[0].suspend()
    main = threading.get_ident()

    def interrupt() -> None:
        soon(lambda: sys._current_frames()[main].f_code.co_name == "recv_fds")
        signal.pthread_kill(main, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        next(iter(loader))
    assert not commands()


def test_a_killed_interpreter_leaves_no_child_though_its_fork_lives(data: Path) -> None:
    script = f"""if True:
        import os, sys, tfshard
        for batch in tfshard.Loader({str(data)!r}, batch=1):
            if os.fork() == 0:
                print(flush=True)
            sys.stdin.read()
            os._exit(0)"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout and parent.stdout.readline()
        children = {child.name() == "tfshard": child for child in psutil.Process(parent.pid).children()}
        parent.kill()
        assert soon(lambda: not is_alive(children[True]))
        assert is_alive(children[False])


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def test_a_fork_and_its_parent_leave_each_other_alone(data: Path) -> None:
    loader = tfshard.Loader(data, batch=5, transform="resize=600")
    wanted = [contents(loader), contents(loader)]
    loader.set_epoch(0)
    batches = iter(loader)
    held = [next(batches), next(batches)]
    parent_is_done, fork_has_written = forking.Event(), forking.Event()

    def in_fork() -> None:
        held[0]["images"][:] = 0
        fork_has_written.set()
        parent_is_done.wait(60)
        assert contents(held[1:]) == wanted[0][1:2]
        with pytest.raises(tfshard.Error, match="forked"):
            next(batches)
        assert contents(loader) == wanted[1]

    fork = forking.Process(target=in_fork)
    fork.start()
    assert fork_has_written.wait(60)
    first = contents(held)
    held.clear()
    assert first + contents(batches) == wanted[0]
    parent_is_done.set()
    fork.join(60)
    assert fork.exitcode == 0
    assert contents(loader) == wanted[1]


def test_holding_many_batches_takes_few_files(data: Path) -> None:
    loader, before = tfshard.Loader(data, batch=1, transform="resize=400"), len(os.listdir("/dev/fd"))
    held = [batch["images"] for _ in range(8) for batch in loader]  # 192 MB, three times a container's /dev/shm.
    assert len(os.listdir("/dev/fd")) - before < 50
    assert len({np.asarray(images).ctypes.data for images in held}) == 400


def test_arrays_that_outlive_their_child_keep_no_file_and_no_images(data: Path) -> None:
    loader = tfshard.Loader(data, batch=2, transform="resize=400")
    loader.close()
    before = len(os.listdir("/dev/fd"))
    batches = [next(iter(loader)) for _ in range(10)]
    assert len(os.listdir("/dev/fd")) == before
    assert all(batch["classes"].base is not batch["images"].base for batch in batches)

    batches[0]["classes"][:] = 7
    fork = forking.Process(target=lambda: np.testing.assert_array_equal(batches[0]["classes"], [7, 7]))
    fork.start()
    fork.join(60)
    assert fork.exitcode == 0
