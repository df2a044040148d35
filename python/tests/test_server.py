import multiprocessing
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from messages import MESSAGES
from test_retries import killed_after

from yates import Deals, Permutations, Server

Request, Response = (MESSAGES[f"yates.v1.Permute{kind}"] for kind in ("Request", "Response"))


def stub_of(channel):
    return channel.unary_stream(
        "/yates.v1.ShuffleService/Permute", Request.SerializeToString, Response.FromString
    )


def test_a_broken_stream_resumes(serve):
    with killed_after(serve, 10**6) as address:
        rows = Permutations(52, 1, dtype=np.uint8, server=address)[5:2_000_000]
    assert np.array_equal(rows, Permutations(52, 1, dtype=np.uint8)[5:2_000_000])


@pytest.mark.parametrize(("size", "count", "rows"), [(52, 400_000, None), (52, 5000, 7), (70_000, 9, 2)])
def test_all_batches_are_one_call(serve, size, count, rows):
    process, address = serve(log_level="info")
    here, served = (
        list(Permutations(size, 1, dtype=np.int32, server=server).batches(count, 3, rows))
        for server in (None, address)
    )
    assert len(here) > 4 and all(np.array_equal(*pair) for pair in zip(here, served, strict=True))
    process.terminate()
    assert re.findall(r"rows=(\d+) .* status=(\w+)", process.stderr.read()) == [(str(count), "Ok")]


def test_threads_may_share_the_batches_of_a_server(serve):
    batches = Permutations(52, 1, dtype=np.uint8, server=serve()[1]).batches(200_000, rows=5000)
    with ThreadPoolExecutor(4) as pool:
        found = sum(pool.map(lambda _: [rows.tobytes() for rows in batches], range(4)), [])
    expected = Permutations(52, 1, dtype=np.uint8).batches(200_000, rows=5000)
    assert sorted(found) == sorted(rows.tobytes() for rows in expected)


def test_a_client_of_two_servers_moves_on_when_one_drains(serve):
    # One row at most, so that a refusal shows which server answered.
    (old, address) = serve("--grace", "1h", log_level="info")
    assert old.stderr.readline().startswith("memory bound")
    (_, other) = serve("--max-rows", "1")
    channel = grpc.insecure_channel(f"ipv4:{address},{other}", [("grpc.default_authority", "yates")])
    permute = stub_of(channel)
    stream = permute(Request(size=52, seed=1, count=3_000_000, encoding="ENCODING_PACKED"), timeout=120)
    received = next(stream).count

    old.terminate()
    assert "shutting down" in next(line for line in old.stderr if "request" not in line)
    serve("--max-rows", "1", listen=address)
    for _ in range(20):
        with pytest.raises(grpc.RpcError) as refusal:
            next(permute(Request(size=5, count=2), timeout=30, wait_for_ready=True))
        # A call can cross the GOAWAY.
        if refusal.value.code() != grpc.StatusCode.UNAVAILABLE:
            break
    assert "at most 1 rows" in refusal.value.details()
    assert old.poll() is None and received + sum(message.count for message in stream) == 3_000_000
    assert old.wait(30) == 0


def test_gzip_is_read_and_other_compression_is_refused_as_the_protocol_says(serve):
    channel = grpc.insecure_channel(serve()[1])
    permute = stub_of(channel)
    request = Request(size=999, seed=1, strata=[0] * 999)
    row = next(permute(request, compression=grpc.Compression.Gzip)).permutations[0].values
    assert row == Permutations(999, 1)[0].tolist()
    for request, compression, code in [
        (Request(size=999, strata=[0] * 999), grpc.Compression.Deflate, "UNIMPLEMENTED"),
        (Request(size=5, strata=[0] * 5_000_000), grpc.Compression.Gzip, "INVALID_ARGUMENT"),
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            next(permute(request, compression=compression))
        assert refusal.value.code().name == code


def test_a_server_that_stays_away_is_an_error(serve):
    process, address = serve()
    perms = Permutations(5, 1, server=Server(address, retry_for=0.3))
    assert perms[0].tolist() == [4, 1, 2, 0, 3]
    process.kill()
    process.wait()
    with pytest.raises(ConnectionError, match="cannot get row 3"):
        perms[3]


def test_tls_and_the_token(secured, monkeypatch):
    url, path = secured
    certificate = path.read_bytes()
    server = Server(url, "sesame", certificate)
    assert Permutations(5, 1, server=server)[0].tolist() == [4, 1, 2, 0, 3]
    assert "sesame" not in repr(server)
    with pytest.raises(PermissionError, match="token is wrong"):
        Permutations(5, 1, server=Server(url, "barley", certificate))[0]
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    assert Permutations(5, 1, server=Server(url, "sesame"))[0].tolist() == [4, 1, 2, 0, 3]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"token": "sésame"}, "printable ASCII"),
        ({"token": "one\ntwo"}, "one line"),
        ({"ca_certificate": b"junk"}, "not whole and valid PEM"),
        ({"ca_certificate": b""}, "not whole and valid PEM"),
    ],
)
def test_unusable_settings_are_refused_at_once(settings, message):
    with pytest.raises(ValueError, match=message) as refusal:
        Server("https://localhost:1", **settings)
    assert not re.search("same|two", str(refusal.value))


def test_a_connection_that_was_closed_while_idle_costs_no_retry(serve):
    perms = Permutations(5, 1, server=Server(serve("--idle-timeout", "100ms")[1], retry_for=0))
    row = perms[0].tolist()
    time.sleep(1.5)
    assert perms[0].tolist() == row


@pytest.mark.parametrize("condition", ["", "hcp(north) > 9"])
def test_dropping_the_batches_cancels_their_call(serve, condition):
    process, address = serve(log_level="info")
    next(Deals("bridge", 1, condition=condition, server=address).batches(10**12))
    assert "status=Cancelled" in next(line for line in process.stderr if "request" in line)


@pytest.mark.parametrize("condition", ["", "hcp(north) > 9"])
def test_a_forked_child_has_a_connection_of_its_own(serve, condition):
    process, address = serve(log_level="info")
    options = {"condition": condition, "end": 10**6, "dtype": np.uint8}

    def joined(batches):
        """A search's rows each begin with their index."""
        return np.concatenate([np.column_stack(found) if condition else found for found in batches])

    expected = joined(Deals("bridge", 1, **options).batches())
    batches = Deals("bridge", 1, **options, server=Server(address, retry_for=0)).batches()
    first = next(batches)

    def finish():
        assert np.array_equal(joined([first, *batches]), expected)

    child = multiprocessing.get_context("fork").Process(target=finish, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    finish()
    process.terminate()
    assert process.stderr.read().count("status=Ok") == 2


@pytest.mark.parametrize("call", ["Deals(server=url)[0]", "Deals(server=url).tally('1', count=9)"])
def test_ctrl_c_ends_a_wait_for_a_server(call):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        script = f"""
import signal
from yates import *
signal.signal(signal.SIGINT, signal.default_int_handler)
url = Server("127.0.0.1:{silent.getsockname()[1]}", retry_for=float("inf"))
{call}"""
        with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as child:
            silent.settimeout(60)
            with silent.accept()[0]:
                child.send_signal(signal.SIGINT)
                assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_the_extension_turns_the_gil_on():
    script = "import sys; was_on = sys._is_gil_enabled(); import yates; print(was_on, sys._is_gil_enabled())"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False True\n"
