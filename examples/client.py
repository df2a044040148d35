"""Deals cards from a server, with nothing of Yates but its proto file. A broken stream is resumed.

    pip install grpcio-tools
    python -m grpc_tools.protoc -I proto/yates/v1 --python_out=examples --grpc_python_out=examples yates.proto
    python examples/client.py 127.0.0.1:50051 holdem 3 42

The arguments are the server, the game, the count and a seed. Without a seed, the deals are secret.
Write https://HOST:PORT for TLS, and put any token in YATES_TOKEN.
"""

import hashlib
import os
import random
import re
import sys
import time
from collections.abc import Iterator
from itertools import islice

import grpc
import yates_pb2
import yates_pb2_grpc

CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"] + ["X"]
RETRIED = "CANCELLED UNKNOWN DEADLINE_EXCEEDED RESOURCE_EXHAUSTED ABORTED INTERNAL UNAVAILABLE"
RETRY_SECONDS = 30
# Pings find a server that has silently gone. A pool of its own lets each try reach another replica.
OPTIONS = [("grpc.keepalive_time_ms", 30_000), ("grpc.use_local_subchannel_pool", 1)]


def connect(server: str) -> grpc.Channel:
    if server.startswith("https://"):
        return grpc.secure_channel(server.removeprefix("https://"), grpc.ssl_channel_credentials(), OPTIONS)
    if not re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\]):\d+", server):
        raise ValueError(f"{server} is no HOST:PORT on loopback, so keys and tokens need https://")
    return grpc.insecure_channel(server, OPTIONS)


def deals(server: str, game: str, count: int, seed: int | None) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """Each deal's index and hands, once and in order."""
    request = yates_pb2.DealRequest(game=game, count=count, seed=seed, encoding="ENCODING_PACKED")
    request.algorithm = yates_pb2.ALGORITHM_CHACHA20_V2 if seed is None else yates_pb2.ALGORITHM_XOSHIRO_V1
    metadata = [("authorization", f"Bearer {token}")] if (token := os.environ.get("YATES_TOKEN")) else []
    pause, waited = 0.05, 0.0
    while True:
        began = time.monotonic()
        try:
            with connect(server) as channel:
                for message in yates_pb2_grpc.ShuffleServiceStub(channel).Deal(request, metadata=metadata):
                    sys.stderr.writelines(f"warning: {warning}\n" for warning in message.warnings)
                    # Keep the key that the server drew: it resumes the deals, and repeats them.
                    request.key = request.key or message.key
                    key = bytes.fromhex(request.key.removeprefix("yates-secret-"))
                    if seed is None and message.commitment != hashlib.sha256(key).hexdigest():
                        raise ValueError("the server's deals are not those of the key")
                    cards = (CARDS[code] for code in message.packed.data)
                    layout = [(hand.name, hand.size) for hand in message.hands]
                    for index in range(request.start, message.next_start):
                        yield index, {name: list(islice(cards, size)) for name, size in layout}
                    request.start, request.count = message.next_start, request.count - message.count
                    pause, waited, began = 0.05, 0.0, time.monotonic()
            return
        except grpc.RpcError as error:
            waited += time.monotonic() - began
            if error.code().name not in RETRIED.split() or waited > RETRY_SECONDS:
                raise ConnectionError(f"{error.code().name}: {error.details()}") from error
        time.sleep(nap := pause * random.uniform(0.5, 1))
        pause, waited = min(2 * pause, 2), waited + nap


def main(server: str, game: str, count: str, seed: str | None = None) -> None:
    for index, hands in deals(server, game, int(count), None if seed is None else int(seed)):
        print(",".join([str(index), *map(" ".join, hands.values())]))


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (ConnectionError, ValueError) as error:
        sys.exit(str(error))
