"""An HTTP client that costs little, since it shares the server's cores: one thread, and bytes made in advance."""

import json
import re
import selectors
import socket
from contextlib import ExitStack
from time import perf_counter
from typing import NamedTuple

_LENGTH = re.compile(rb"content-length: (\d+)\r\n(?:.+\r\n)*?\r\n")


class Answer(NamedTuple):
    status: int
    seconds: float
    body: bytes


def request_for(text: str) -> bytes:
    body = json.dumps({"texts": [text]}).encode()
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    return head % len(body) + body


def send(port: int, requests: list[bytes], clients: int) -> list[Answer]:
    """Each client keeps its connection, and sends again as soon as it has its answer."""
    unsent, answers = enumerate(requests), {}
    asked: dict[socket.socket, tuple[int, float, bytearray]] = {}

    def ask(connection: socket.socket) -> None:
        if (following := next(unsent, None)) is None:
            selector.unregister(connection)
        else:
            asked[connection] = following[0], perf_counter(), bytearray()
            connection.sendall(following[1])

    with ExitStack() as opened:
        selector = opened.enter_context(selectors.DefaultSelector())
        for _ in range(clients):
            connection = opened.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(connection, selectors.EVENT_READ)
            ask(connection)
        while selector.get_map():
            for key, _ in selector.select():
                number, began, received = asked[key.fileobj]
                if not (part := key.fileobj.recv(1 << 16)):
                    raise ConnectionError("The server closed a connection.")
                received += part
                if (head := _LENGTH.search(received)) and len(received) - head.end() == int(head[1]):
                    answers[number] = Answer(int(received[9:12]), perf_counter() - began, bytes(received[head.end() :]))
                    ask(key.fileobj)
    return [answers[number] for number in range(len(requests))]
