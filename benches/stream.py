"""What the gRPC stream costs in CPU time: against Arrow Flight, raw TCP and a health check.

Name sections to run only those: `python benches/stream.py packed readable small`.
"""

import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import pyarrow as pa
from pyarrow import flight

import yates

sys.path.append(str(Path(__file__).parents[1] / "python/tests"))
from messages import MESSAGES

ROUNDS = 12
ROWS = 20_000_000
FLIGHT_BATCH_ROWS = [1 << 12, 1 << 14, 1 << 16]
SMALL_CALLS = 2000


class Server(NamedTuple):
    pid: int
    address: str


class Cost(NamedTuple):
    """In seconds. The client is this process and the commands that it runs."""

    client: float
    server: float
    clock: float

    @property
    def both(self) -> float:
        return self.client + self.server


@contextmanager
def serving(*command: str) -> Iterator[Server]:
    """Its log goes to a file, whose first line ends in its address."""
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while "\n" not in (text := Path(log.name).read_text()):
                assert process.poll() is None
                time.sleep(0.05)
            yield Server(process.pid, text.splitlines()[0].split()[-1])
        finally:
            process.kill()


def cost_of(work: Callable[[], object], server: Server) -> Cost:
    def now() -> Cost:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        # This is how Linux numbers the clock of a process's CPU time.
        its = time.clock_gettime(~server.pid << 3 | 2)
        return Cost(time.process_time() + children.ru_utime + children.ru_stime, its, time.perf_counter())

    before = now()
    work()
    return Cost(*(end - start for start, end in zip(before, now(), strict=True)))


def least_costs(ways: Sequence[tuple[Callable[[], object], Server]]) -> list[Cost]:
    """They take turns, and each keeps its cheapest round."""
    rounds = [[cost_of(work, server) for work, server in ways] for _ in range(ROUNDS)]
    return [min(costs, key=lambda cost: cost.both) for costs in zip(*rounds, strict=True)]


def print_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]), "", sep="\n", flush=True)


def nanoseconds(seconds: float, rows: int) -> str:
    return f"{seconds / rows * 1e9:,.1f} ns"


def run_command(arguments: str) -> None:
    subprocess.run(f"yates {arguments} --seed 1 --format raw -o /dev/null -q".split(), check=True)


class ReadyMadeRows(flight.FlightServerBase):  # type: ignore[misc]
    """Sends one batch over and over, with no Python in the loop. A ticket is the batch's length."""

    def do_get(self, context: object, ticket: flight.Ticket) -> flight.RecordBatchStream:
        rows = int(ticket.ticket)
        values = yates.Permutations(52, 1, dtype="uint8")[:rows].reshape(-1)
        batch = pa.record_batch([values], ["values"])
        batches = [batch] * (ROWS // rows) + [batch[: ROWS % rows * 52]]
        return flight.RecordBatchStream(pa.Table.from_batches(batches))


def serve_flight() -> None:
    server = ReadyMadeRows("grpc://127.0.0.1:0")
    print(f"127.0.0.1:{server.port}", file=sys.stderr, flush=True)
    server.serve()


def read_flight(address: str, batch_rows: int) -> None:
    with flight.connect(f"grpc://{address}") as client:
        reader = client.do_get(flight.Ticket(str(batch_rows)))
        assert sum(chunk.data.num_rows for chunk in reader) == 52 * ROWS


def read_batches(address: str | None, dtype: str) -> None:
    assert (
        sum(map(len, yates.Permutations(52, 1, dtype=dtype, threads=1, server=address).batches(ROWS))) == ROWS
    )


def move_over_tcp(size: int) -> None:
    """One ready-made chunk, over and over, from one thread to another."""
    chunk, buffer = b"1" * (256 << 10), bytearray(256 << 10)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as receiver,
        listener.accept()[0] as sender,
    ):
        chunks = [chunk] * (size // len(chunk))
        sending = threading.Thread(target=deque, args=(map(sender.sendall, chunks), 0))
        sending.start()
        for _ in chunks:
            receiver.recv_into(buffer, 0, socket.MSG_WAITALL)
        sending.join()


def packed(server: Server) -> None:
    ours = {
        "the command": partial(run_command, f"permute 52 -n {ROWS} --server {server.address}"),
        "Python's `batches`, uint8": partial(read_batches, server.address, "uint8"),
        "Python's `batches`, int64": partial(read_batches, server.address, "int64"),
    }
    floors = [partial(run_command, f"permute 52 -n {ROWS} --threads 1"), partial(move_over_tcp, 52 * ROWS)]
    floors += [partial(read_batches, None, dtype) for dtype in ("uint8", "int64")]
    with serving(sys.executable, __file__, "--flight") as peer:
        ways: list[tuple[Callable[[], object], Server]] = [(way, server) for way in (*floors, *ours.values())]
        ways += [(partial(read_flight, peer.address, rows), peer) for rows in FLIGHT_BATCH_ROWS]
        making, tcp, narrow, wide, *costs = least_costs(ways)
    best_flight = min(costs[len(ours) :], key=lambda cost: cost.both)

    def line(name: str, cost: Cost, moving: float) -> list[str]:
        times = [cost.clock, cost.client, cost.server, moving]
        return [name, *(nanoseconds(each, ROWS) for each in times), f"{moving / best_flight.both:.2f}"]

    lines = [line(name, cost, cost.both - making.both) for name, cost in zip(ours, costs, strict=False)]
    lines.append(line("Arrow Flight, ready-made", best_flight, best_flight.both))
    print_table(["client", "by the clock", "its CPU", "the server's", "both, less making", "× Flight"], lines)
    others = {"making a row": making, "raw TCP": tcp, "in process, uint8": narrow, "in process, int64": wide}
    print_table(list(others), [[nanoseconds(cost.both, ROWS) for cost in others.values()]])


def encoded(method: str, **fields: object) -> bytes:
    request: bytes = MESSAGES[f"yates.v1.{method}Request"](**fields).SerializeToString()
    return request


def read_undecoded(channel: grpc.Channel, method: str, request: bytes) -> int:
    """Returns the bytes that came."""
    call: Any = channel.unary_stream(f"/yates.v1.ShuffleService/{method}")
    return sum(map(len, call(request)))


def readable_line(server: Server, arguments: str, method: str, rows: int, **fields: object) -> list[str]:
    """`arguments` are the command's for the same rows."""
    request = partial(encoded, method, **fields, seed=1, count=rows)
    with grpc.insecure_channel(server.address) as channel:
        read = partial(read_undecoded, channel, method)
        size = read(request())
        ways: list[Callable[[], object]] = [
            partial(read, request()),
            partial(read, request(encoding="ENCODING_PACKED")),
            partial(run_command, f"{arguments} -n {rows} --threads 1"),
            partial(move_over_tcp, size),
        ]
        ours, as_packed, making, tcp = least_costs([(way, server) for way in ways])
    times = [nanoseconds(each, rows) for each in (ours.server, as_packed.server, making.both, tcp.both)]
    ratios = [f"{ours.server / floor:.2f}" for floor in (as_packed.server, making.both + tcp.both)]
    return [f"{size / rows:,.0f}", *times, *ratios]


def readable(server: Server) -> None:
    lines = [
        ["rows of 52", *readable_line(server, "permute 52", "Permute", ROWS, size=52)],
        ["rows of 1,000", *readable_line(server, "permute 1000", "Permute", ROWS // 100, size=1000)],
        ["bridge", *readable_line(server, "deal bridge", "Deal", ROWS // 3, game="bridge")],
        ["hold'em", *readable_line(server, "deal holdem", "Deal", ROWS, game="holdem")],
    ]
    times = ["the server's CPU", "packed", "making", "raw TCP"]
    print_table(["readable", "bytes", *times, "× packed", "× making and TCP"], lines)


def small(server: Server) -> None:
    with grpc.insecure_channel(server.address) as channel:
        check: Any = channel.unary_unary("/grpc.health.v1.Health/Check")
        calls: dict[str, Callable[[], object]] = {
            "a health check": partial(check, b""),
            "one secret hand of hold'em": partial(
                read_undecoded, channel, "Deal", encoded("Deal", game="holdem")
            ),
            "one row of 52": partial(read_undecoded, channel, "Permute", encoded("Permute", size=52)),
        }

        def repeat(call: Callable[[], object]) -> None:
            for _ in range(SMALL_CALLS):
                call()

        costs = least_costs([(partial(repeat, call), server) for call in calls.values()])
    lines = [
        [name, f"{cost.server / SMALL_CALLS * 1e6:.0f} µs", f"{cost.server / costs[0].server:.2f}"]
        for name, cost in zip(calls, costs, strict=True)
    ]
    print_table(["a call of its own", "the server's CPU", "× a health check"], lines)


def main(wanted: Sequence[str]) -> None:
    with serving("yates", "serve", "--listen", "127.0.0.1:0") as server:
        for section in (packed, readable, small):
            if not wanted or section.__name__ in wanted:
                section(server)


if __name__ == "__main__":
    if sys.argv[1:] == ["--flight"]:
        serve_flight()
    else:
        main(sys.argv[1:])
