"""Replicas behind a TCP balancer, or behind one name."""

import itertools
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import grpc
import numpy as np
import pytest
from test_retries import ROW, fetch, relay
from test_server import Request, stub_of

from yates import Permutations, Server


@contextmanager
def round_robin(*addresses):
    def accept():
        with suppress(OSError):
            for address in itertools.cycle(addresses):
                relay(listener, address, sockets)

    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as sockets:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def filled(address):
    """Takes the one stream that a server has."""
    with grpc.insecure_channel(address) as channel:
        stream = stub_of(channel)(Request(size=52, count=2**60))
        next(stream)
        yield


@contextmanager
def balanced(serve):
    """A balancer whose first connection goes to a full replica, and its second to an idle one."""
    full = serve("--max-streams", "1")[1]
    with filled(full), round_robin(full, serve()[1]) as address:
        yield address


def test_python_moves_on_from_a_full_replica(serve):
    with balanced(serve) as address:
        assert fetch(address) == ROW


def test_the_command_moves_on_from_a_full_replica(serve, binary):
    with balanced(serve) as address:
        command = [binary, "permute", "5", "--seed", "1", "--server", address]
        ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stdout == "4 1 2 0 3\n" and "max-streams" in ended.stderr


def test_an_aged_connection_moves_a_stock_client_and_keeps_its_stream(serve):
    # One row at most, so that a refusal shows which replica answered.
    replicas = serve("--max-connection-age", "1s")[1], serve("--max-rows", "1")[1]
    with round_robin(*replicas) as address, grpc.insecure_channel(address) as channel:
        permute = stub_of(channel)
        stream = permute(Request(size=52, seed=1, count=3_000_000, encoding="ENCODING_PACKED"), timeout=120)
        received = next(stream).count
        with pytest.raises(grpc.RpcError, match="at most 1 rows"):
            for _ in range(600):
                list(permute(Request(size=5, count=2), timeout=30))
                time.sleep(0.05)
        assert received + sum(message.count for message in stream) == 3_000_000


def test_an_aged_connection_waits_for_a_reader_that_pauses(serve):
    count = 1_000_000
    server = Server(serve("--max-connection-age", "500ms")[1], retry_for=0)
    batches = Permutations(52, 1, dtype=np.uint8, server=server).batches(count, rows=1000)
    first = next(batches)
    time.sleep(2)
    assert np.array_equal(np.concatenate([first, *batches]), Permutations(52, 1, dtype=np.uint8)[:count])


def run_with_hosts(hosts, script):
    """Runs Python in a mount namespace of its own, where the file ``hosts`` stands for /etc/hosts."""
    unshare = ["unshare", "-rm", "sh", "-ec", 'mount --bind "$0" /etc/hosts; exec "$@"', hosts]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs user namespaces")
    subprocess.run(
        [*unshare, sys.executable, "-c", f"from yates import *\n{script}"], check=True, timeout=120
    )


def two_replicas(serve):
    """They have the same port, on 127.0.0.2 and 127.0.0.3."""
    first, address = serve(listen="127.0.0.2:0", log_level="info")
    port = address.split(":")[1]
    return first, serve(listen=f"127.0.0.3:{port}", log_level="info")[0], port


def calls_answered(process):
    process.terminate()
    return len(re.findall("request .* rows=1 ", process.stderr.read()))


def test_a_name_that_moves_is_looked_up_again(serve, tmp_path):
    old, new, port = two_replicas(serve)
    (tmp_path / "hosts").write_text("127.0.0.2 yates.test\n")
    script = f"""
import os, signal
perms = Permutations(5, 1, server=Server("yates.test:{port}", retry_for=10))
perms[0]
open("/etc/hosts", "r+").write("127.0.0.3")
os.kill({old.pid}, signal.SIGKILL)
assert perms[0].tolist() == {ROW}"""
    run_with_hosts(tmp_path / "hosts", script)
    assert calls_answered(new) == 1


def test_connections_spread_over_the_addresses_of_a_name(serve, tmp_path):
    *replicas, port = two_replicas(serve)
    (tmp_path / "hosts").write_text("127.0.0.2 yates.test\n127.0.0.3 yates.test\n")
    # Each setting has a connection of its own. All 40 go to one replica once in 2^39 runs.
    script = f"for n in range(40): Permutations(5, 1, server=Server('yates.test:{port}', retry_for=9 + n))[0]"
    run_with_hosts(tmp_path / "hosts", script)
    counts = list(map(calls_answered, replicas))
    assert sum(counts) == 40 and min(counts) > 0
