"""The client against the manual's table of what is retried. The command has the same one."""

import contextlib
import re
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from messages import MESSAGES

from yates import Deals, Permutations, Server

ROW = [4, 1, 2, 0, 3]
Response = MESSAGES["yates.v1.PermuteResponse"]
MANUAL = (Path(__file__).parents[2] / "docs/grpc.md").read_text()
TABLE = {
    status: retried == "yes"
    for statuses, retried in re.findall(r"^\| ([A-Z_, ]+) \|.*\| (yes|no) \|$", MANUAL, re.MULTILINE)
    for status in statuses.split(", ")
}


def fetch(address, retry_for=20, certificate=None):
    """Gets row 0 of size 5 and seed 1, or the error with its type."""
    server = Server(address, None, certificate and certificate.read_bytes(), retry_for)
    try:
        return Permutations(5, 1, server=server)[0].tolist()
    except (OSError, ValueError, RuntimeError) as error:
        return f"{type(error).__name__}: {error}"


@contextlib.contextmanager
def mock(answer, method="Permute"):
    handler = grpc.unary_stream_rpc_method_handler(
        answer, response_serializer=lambda m: m.SerializeToString()
    )
    routes = grpc.method_handlers_generic_handler("yates.v1.ShuffleService", {method: handler})
    server = grpc.server(ThreadPoolExecutor(4), [routes])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(0).wait()


def message(values):
    return Response(
        seed=1, start=0, count=1, packed={"data": bytes(values), "row_length": len(values), "item_bytes": 1}
    )


@pytest.mark.parametrize("code", [code for code in grpc.StatusCode if code.name != "OK"])
def test_each_status_is_retried_or_not_as_the_manual_says(code):
    calls = []

    def fail_once(request, context):
        calls.append(request)
        if len(calls) == 1:
            context.abort(code, "the first call failed")
        yield message(ROW)

    with mock(fail_once) as address:
        outcome = fetch(address)
    if TABLE[code.name]:
        assert outcome == ROW
    else:
        kinds = {"INVALID_ARGUMENT": "Value", "OUT_OF_RANGE": "Value", "UNAUTHENTICATED": "Permission"}
        assert re.match(f"{kinds.get(code.name, 'Runtime')}Error: .*the first call failed", outcome)
        assert len(calls) == 1


@pytest.mark.parametrize("values", [[4], [*ROW, 0], [4, 1, 2, 0, 5]])
def test_rows_of_another_kind_are_refused(values):
    with mock(lambda *_: iter([message(values)])) as address:
        assert re.search("wrong length|don't match the request", fetch(address))


def test_deals_from_other_indexes_are_refused():
    packed = {"data": bytes(range(52)), "row_length": 52, "item_bytes": 1}
    wrong = MESSAGES["yates.v1.DealResponse"](
        seed=1, next_start=9, count=1, indexes=[9], packed=packed, hands=[{"size": 13}] * 4
    )
    with mock(lambda *_: iter([wrong]), "Deal") as address, pytest.raises(RuntimeError, match="other rows"):
        list(Deals("bridge", 1, condition="hcp(north) > 9", server=address).batches(1))


def frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


HEADERS = frame(1, 4, 1, b"\x88\x0f\x10\x10application/grpc")
MISHAPS = {
    "closed": b"",
    "half a message": HEADERS + frame(0, 0, 1, b"\0\0\0\0\x20\x08"),
    "REFUSED_STREAM": frame(3, 0, 1, (7).to_bytes(4, "big")),
    "GOAWAY": frame(7, 0, 0, bytes(8)),
    "silence": None,
}


def pump(source, sink, note=len):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
            note(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def relay(listener, address, sockets, note=len):
    """Passes the next connection on to ``address``. ``note`` sees what comes back."""
    host, port = address.split(":")
    near = sockets.enter_context(listener.accept()[0])
    far = sockets.enter_context(socket.create_connection((host, int(port))))
    for ends in [(near, far), (far, near, note)]:
        threading.Thread(target=pump, args=ends, daemon=True).start()


@contextlib.contextmanager
def killed_after(serve, limit):
    """The address of a server that is killed after sending ``limit`` bytes. Another must finish the call."""
    # On one worker, so that a tally takes several messages however many cores there are.
    first, address = serve("--threads", "1")
    second, other_address = serve(log_level="info")
    sent = bytearray()

    def note(data):
        if first.poll() is None and (sent.extend(data) or len(sent) >= limit):
            first.kill()

    def run():
        with contextlib.suppress(OSError):
            for each in (address, other_address):
                relay(listener, each, sockets, note)

    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as sockets:
        threading.Thread(target=run, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
    second.terminate()
    assert re.search(r"status=Ok .* start=[1-9]\d\d", second.stderr.read())


@contextlib.contextmanager
def proxy(mishap, address):
    """Answers the first connection's request with ``mishap``, and passes later connections on."""

    def run():
        with contextlib.suppress(OSError):
            first = sockets.enter_context(listener.accept()[0])
            first.sendall(frame(4, 0, 0, b"") + frame(4, 1, 0, b""))
            received = b""
            # Until the request's size and seed have come.
            while b"\x08\x05\x10\x01" not in received and (data := first.recv(1 << 16)):
                received += data
            if mishap is not None:
                first.sendall(mishap)
                time.sleep(0.2)
                first.close()
            for _ in range(9):
                relay(listener, address, sockets)

    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as sockets:
        threading.Thread(target=run, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_before_the_first_message_is_retried(serve, mishap):
    with proxy(MISHAPS[mishap], serve()[1]) as address:
        assert fetch(address, retry_for=4) == ROW


@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        (200, "ConnectionError: .*HTTP status 200 OK.*Unknown"),
        (400, "ConnectionError: .*HTTP status 400 Bad Request.*Internal"),
        (401, "PermissionError: .*HTTP status 401"),
        (403, "RuntimeError: .*HTTP status 403.*PermissionDenied"),
        (404, "RuntimeError: .*HTTP status 404.*Unimplemented"),
        (413, "ConnectionError: .*HTTP status 413.*Unknown"),
        *((status, re.escape(str(ROW))) for status in (408, 429, 500, 502, 503, 504)),
    ],
)
def test_a_proxys_error_page_is_retried_only_if_its_cause_may_pass(serve, status, outcome):
    headers = b"\x08\x03" + str(status).encode() + b"\x0f\x10\x09text/html"
    with proxy(frame(1, 4, 1, headers) + frame(0, 1, 1, b"<html>"), serve()[1]) as address:
        assert re.match(outcome, str(fetch(address)))


def test_a_frozen_server_is_given_up_on(serve):
    process, address = serve()
    assert fetch(address, retry_for=2) == ROW
    process.send_signal(signal.SIGSTOP)
    assert "the server has stopped sending" in fetch(address, retry_for=2)


def test_a_closed_port_is_retried(serve):
    process, address = serve()
    process.kill()
    process.wait()
    assert "ConnectionError: cannot get row 0" in fetch(address, retry_for=0)
    later = threading.Timer(0.5, serve, kwargs={"listen": address})
    later.start()
    assert fetch(address) == ROW
    later.join()


def test_a_slow_reader_is_not_taken_for_a_silent_server(serve):
    batches = Deals(
        "bridge", 1, condition="hcp(north) > 5", end=10**6, server=Server(serve()[1], retry_for=0)
    ).batches()
    found = len(next(batches).indexes)
    time.sleep(1.3)
    assert found + sum(len(indexes) for indexes, _ in batches) > 800_000


@pytest.mark.parametrize(("name", "trusted"), [("IP:127.0.0.1", "other"), ("DNS:elsewhere.invalid", "own")])
def test_a_certificate_that_is_not_trusted_fails_at_once(serve, tmp_path, name, trusted):
    for owner in ("own", "other"):
        make = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {owner}.key -out {owner} -subj /CN={owner}"
        make += f" -addext subjectAltName={name} -addext basicConstraints=critical,CA:FALSE"
        subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    _, address = serve("--tls-cert", tmp_path / "own", "--tls-key", tmp_path / "own.key")
    # It would not return if it tried again.
    outcome = fetch(f"https://{address}", retry_for=float("inf"), certificate=tmp_path / trusted)
    assert re.match("ConnectionError: .*invalid peer certificate", outcome)
