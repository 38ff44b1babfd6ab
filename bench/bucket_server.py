"""A read-only S3 server that answers each request after a delay. The kernel sends the files, from one thread."""

import os
import re
import selectors
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast
from urllib.parse import parse_qs, unquote

RANGE = re.compile(rb"\r\nRange: bytes=(\d+)-(\d+)")


@dataclass
class Answer:
    """What is left to send: some text, and then a range of a file."""

    text: bytes
    file: int = -1
    start: int = 0
    end: int = 0


def head(status: str, length: int, more: str = "") -> bytes:
    return f'HTTP/1.1 {status}\r\nContent-Length: {length}\r\nETag: "1"\r\n{more}\r\n'.encode()


class BucketServer:
    """Serves a folder as the bucket `bench`, on a port of this machine, until the program ends."""

    def __init__(self, folder: Path, delay: float) -> None:
        self.folder, self.delay, self.requests = folder, delay, 0
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.waiting: deque[tuple[float, socket.socket, Answer]] = deque()  # By the time at which each is due.
        self.events = selectors.DefaultSelector()
        self.events.register(self.listener, selectors.EVENT_READ)
        self.find = cache(self.open)
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            for event, _ in self.events.select(self.waiting[0][0] - time.monotonic() if self.waiting else None):
                ready = cast(socket.socket, event.fileobj)
                if ready is self.listener:
                    connection, _ = ready.accept()
                    connection.setblocking(False)
                    self.events.register(connection, selectors.EVENT_READ)
                elif event.data:
                    self.send(ready, event.data)
                else:
                    self.receive(ready)
            while self.waiting and self.waiting[0][0] <= time.monotonic():
                self.send(*self.waiting.popleft()[1:])

    def receive(self, connection: socket.socket) -> None:
        """Takes a request, which comes in one piece since it is short and has no body."""
        try:
            request = connection.recv(8192)
        except ConnectionError:
            request = b""
        if request:
            self.requests += 1
            self.waiting.append((time.monotonic() + self.delay, connection, self.answer(request)))
        else:
            self.events.unregister(connection)
            connection.close()

    def send(self, connection: socket.socket, answer: Answer) -> None:
        try:
            while answer.text:
                answer.text = answer.text[connection.send(answer.text, socket.MSG_MORE if answer.end else 0):]
            while answer.start < answer.end:
                answer.start += os.sendfile(connection.fileno(), answer.file, answer.start, answer.end - answer.start)
        except BlockingIOError:
            self.events.modify(connection, selectors.EVENT_WRITE, answer)
            return
        except OSError:  # The client has gone.
            pass
        if connection.fileno() >= 0:
            self.events.modify(connection, selectors.EVENT_READ)

    def answer(self, request: bytes) -> Answer:
        method, target, _ = request.split(b" ", 2)
        path, _, query = target.decode().partition("?")
        if "list-type" in query:
            return self.listing(parse_qs(query).get("prefix", [""])[0])
        file, size = self.find(path)
        if file < 0:
            return Answer(head("404 Not Found", 0))
        if not (wanted := RANGE.search(request)):
            return Answer(head("200 OK", size), file, 0, 0 if method == b"HEAD" else size)
        start, end = int(wanted[1]), min(int(wanted[2]) + 1, size)
        text = head("206 Partial Content", end - start, f"Content-Range: bytes {start}-{end - 1}/{size}\r\n")
        return Answer(text, file, start, end)

    def open(self, path: str) -> tuple[int, int]:
        """Gives an object's descriptor and size, or -1 if there is none."""
        file = self.folder / unquote(path).removeprefix("/bench/")
        if not file.is_file() or not file.resolve().is_relative_to(self.folder):
            return -1, 0
        return os.open(file, os.O_RDONLY), file.stat().st_size

    def listing(self, prefix: str) -> Answer:
        files = [file for file in sorted((self.folder / prefix).glob("*")) if file.is_file()]
        objects = "".join(f"<Contents><Key>{prefix}{file.name}</Key><Size>{file.stat().st_size}</Size>"
                          "<ETag>1</ETag></Contents>" for file in files)
        body = f"<ListBucketResult>{objects}</ListBucketResult>".encode()
        return Answer(head("200 OK", len(body)) + body)
