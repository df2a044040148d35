"""The clients in examples/, made as their own first lines say, and every client against killed servers."""

import os
import random
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from messages import MESSAGES
from test_replicas import balanced
from test_retries import mock, pump

ROOT = Path(__file__).parents[2]
KILLS = 200

BATCHES = """
import sys, yates
deals, index = yates.Deals(sys.argv[2], int(sys.argv[4]), server=sys.argv[1]), 0
for rows in deals.batches(int(sys.argv[3]), rows=777):
    for names in deals.card_names(rows).reshape(-1, 4, 13).tolist():
        print(index, *map(" ".join, names), sep=",")
        index += 1
"""


def run(*command, **variables):
    options = {"capture_output": True, "text": True, "timeout": 300, "env": os.environ | variables}
    return subprocess.run(list(map(str, command)), **options)


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    shutil.copytree(ROOT / "proto", folder / "proto")
    (folder / "examples").mkdir()
    script = Path(shutil.copy(ROOT / "examples/client.py", folder / "examples"))
    generate = re.search(r"-m grpc_tools.*", script.read_text())[0]
    subprocess.run([sys.executable, *generate.split()], cwd=folder, check=True)
    both = "import yates_pb2_grpc, yates; print(yates.Permutations(5, seed=1)[0])"
    assert subprocess.check_output([sys.executable, "-c", both], cwd=script.parent) == b"[4 1 2 0 3]\n"
    return {"python": [sys.executable, script], "node": ["node", ROOT / "examples/node/client.mjs"]}


def command_of(name, commands):
    if name == "node" and not (ROOT / "examples/node/node_modules").exists():
        pytest.skip("needs node")
    return commands[name]


@pytest.fixture(params=["python", "node"])
def example(request, commands):
    return command_of(request.param, commands)


def dealt_here(binary, game, count, *flags):
    return run(binary, "deal", game, "-n", count, "--format", "csv", "--no-header", *flags).stdout


def test_they_name_the_cards_of_any_seed(example, binary, serve):
    address = serve()[1]
    for game, count, seed in [("holdem", 5000, 2**64 - 1), ("blackjack", 3, 2**53 + 1), ("skat", 2, 0)]:
        assert run(*example, address, game, count, seed).stdout == dealt_here(
            binary, game, count, "--seed", seed
        )
    nothing = run(*example, address, "bridge", 0)
    assert (nothing.returncode, nothing.stdout) == (0, "")


def test_bad_arguments_fail_at_once(example, serve):
    address = serve()[1]
    for arguments, message in [
        ([address, "snap", 1], "snap"),
        ([address, "bridge", 1, 2**64], str(2**64)),
        ([address, "bridge", "x7"], "x7"),
        ([f"{address}/path", "bridge", 1], "need https://"),
        ([], "COUNT|the count"),
    ]:
        ended = run(*example, *arguments)
        assert (ended.returncode, ended.stdout) == (1, "") and re.search(message, ended.stderr)


def test_they_speak_tls_and_send_the_token(example, binary, secured):
    url, certificate = secured
    command = [*example, url, "draw", 2, 1]
    roots = {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)}
    assert run(*command, **roots, YATES_TOKEN="sesame").stdout == dealt_here(binary, "draw", 2, "--seed", 1)
    assert "token is wrong" in run(*command, **roots, YATES_TOKEN="barley").stderr


def test_they_refuse_deals_that_are_not_secret(example):
    packed = {"data": b"\0", "row_length": 1, "item_bytes": 1}
    seeded = MESSAGES["yates.v1.DealResponse"](seed=1, next_start=1, count=1, packed=packed)
    with mock(lambda *_: iter([seeded]), "Deal") as address:
        ended = run(*example, address, "deck", 1)
    assert (ended.returncode, ended.stdout) == (1, "") and "not those of the key" in ended.stderr


def test_they_move_on_from_a_full_replica(example, binary, serve):
    with balanced(serve) as address:
        assert run(*example, address, "draw", 2, 1).stdout == dealt_here(binary, "draw", 2, "--seed", 1)


@contextmanager
def killing(serve):
    """An address whose first KILLS connections each get a server that is killed after one or two messages."""
    sent, last = [], []

    def pass_on(near, far, process, limit):
        sent.append(b"")
        while len(sent[-1]) < limit and (data := far.recv(limit - len(sent[-1]))):
            near.sendall(data)
            sent[-1] += data
        process.kill()
        process.communicate()
        near.shutdown(socket.SHUT_WR)

    def accept():
        limits = random.Random(1)
        with suppress(OSError):
            while not last:
                process, address = serve("--threads", "1", log_level="info")
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", int(address.split(":")[1])))
                threading.Thread(target=pump_quietly, args=(near, far), daemon=True).start()
                if len(sent) < KILLS:
                    pass_on(near, far, process, limits.randrange(15_000, 30_000))
                else:
                    last.append(process)
                    pump(far, near)

    def pump_quietly(near, far):
        with near, far:
            pump(near, far)
            # What a client sends to a killed server must not reset what it has yet to read.
            with suppress(OSError):
                while near.recv(1 << 16):
                    pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", sent
    last[0].terminate()
    # The client has gone on from where it was, and has not begun again.
    assert int(re.search(r"start=(\d+)", last[0].stderr.read())[1]) > 100 * KILLS


@pytest.mark.parametrize("name", ["command", "batches", "python", "node"])
def test_deals_stay_identical_over_two_hundred_kills(name, commands, binary, serve, tmp_path):
    count = 120_000
    with killing(serve) as (address, sent):
        if name == "command":
            deals = dealt_here(binary, "bridge", count, "--seed", 7, "--server", address)
        elif name == "batches":
            deals = run(sys.executable, "-c", BATCHES, address, "bridge", count, 7).stdout
        else:
            deals = run(*command_of(name, commands), address, "bridge", count).stdout
    flags = ["--seed", 7]
    if name in commands:
        # These deals are secret, so the key is the one that the first server drew.
        (tmp_path / "key").write_text(re.search(rb"yates-secret-\w{64}", sent[0])[0].decode())
        flags = ["--key-file", tmp_path / "key"]
    assert len(sent) == KILLS
    assert deals.splitlines() == dealt_here(binary, "bridge", count, *flags).splitlines() != []
