"""A running command, and the messages to and from it. cli/internal/handover is the other side."""

import json
import logging
import os
import socket
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence

from ._command import find_command
from ._error import Error, Json, failure
from ._memory import Memory

log = logging.getLogger("tfshard")


class Child:
    """One process, which ends when this is closed or collected, or when the interpreter ends in any way."""

    patience = 3.0  # The seconds that it gets to remove unfinished files, before it is killed.

    def __init__(self, arguments: Sequence[str], folder: str | None = None) -> None:
        command = find_command()
        self.memory = Memory()
        self._lock = threading.Lock()
        self._lines: deque[bytes] = deque()
        self._partial: list[bytes] = []
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(None)
        try:
            # With a session of its own, it does not get the terminal's Ctrl-C: the interpreter decides what that stops.
            self._process = subprocess.Popen(
                [command, *arguments], stdin=theirs.fileno(), stdout=theirs.fileno(), cwd=folder, start_new_session=True
            )
        except (OSError, ValueError) as error:
            self._socket.close()
            raise Error(f"cannot start the tfshard command: {error}", "io") from error
        finally:
            theirs.close()
        self._stop = weakref.finalize(self, _stop, self._process, self._socket, self.memory, self.patience)
        _children.add(self)

    @property
    def running(self) -> bool:
        return self._stop.alive

    def close(self) -> None:
        self._stop()

    def ask(self, request: Json | None, attachments: Sequence[bytes | memoryview] = ()) -> Json:
        """Sends a request, if there is one, and waits for the answer or the command's report."""
        if not self.running:
            raise Error("it is closed, or belongs to the process that this one was forked from")
        with self._lock:
            try:
                if request is not None:
                    self._send(request, attachments)
                answer = self._receive()
            except BaseException:  # After Ctrl-C too, the next answer could be to this request.
                self.close()
                raise
        if "ok" in answer:
            self.close()
        elif "refused" in answer:
            raise failure({"problems": answer["refused"]})
        return answer

    def _send(self, request: Json, attachments: Sequence[bytes | memoryview]) -> None:
        request = {**request, "dropped": self.memory.dropped(), "sizes": [len(part) for part in attachments]}
        line = json.dumps(request, default=_plain)
        try:
            self._socket.sendall(b"".join([line.encode(), b"\n", *attachments]))
        except OSError:
            pass  # The command has ended, and its report says why.

    def _receive(self) -> Json:
        notes = []
        while "note" in (message := json.loads(self._line())):
            notes.append(message["note"].rstrip())
        if message.get("ok") is False:  # The notes repeat its problems, and the last may sum them up.
            raise failure(message, notes[-1].removeprefix("tfshard: ") if notes else "")
        for note in notes:
            log.warning("%s", note)
        answer: Json = message
        return answer

    def _line(self) -> bytes:
        while not self._lines:
            try:
                data, descriptors, flags, _ = socket.recv_fds(self._socket, 1 << 16, 16)
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
                    self.memory.add_segment(descriptor)
            except ConnectionResetError:
                data, flags = b"", 0
            except OSError as error:
                raise Error(f"cannot receive from the tfshard command: {error}", "io") from error
            if flags & socket.MSG_CTRUNC:
                raise Error("cannot receive shared memory: this process has too many open files", "io")
            if not data:
                self.close()
                code = self._process.returncode
                how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
                raise Error(f"the tfshard command {how}", "io")
            self._partial.append(data)
            if b"\n" in data:
                *lines, rest = b"".join(self._partial).split(b"\n")
                self._lines.extend(filter(None, lines))
                self._partial = [rest]
        return self._lines.popleft()

    def _disown(self) -> None:
        """Leaves the process to the parent. A fork that kept the socket open would keep it alive."""
        if self._stop.detach():
            self._socket.close()
            self._process.returncode = 0
            self.memory.close()


def _plain(value: object) -> object:
    """Turns what json cannot write, such as the NumPy numbers that some checkpoints hold, into what it can."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _stop(process: "subprocess.Popen[bytes]", channel: socket.socket, memory: Memory, patience: float) -> None:
    try:
        channel.shutdown(socket.SHUT_RDWR)  # Unlike close, it also wakes a thread that is waiting.
    except OSError:
        pass  # On macOS, the other end has gone.
    channel.close()
    memory.close()
    try:
        process.wait(patience)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


_children: weakref.WeakSet[Child] = weakref.WeakSet()


def _in_fork() -> None:
    for child in list(_children):
        child._disown()


os.register_at_fork(after_in_child=_in_fork)
