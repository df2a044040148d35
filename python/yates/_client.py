"""Reading packed rows over gRPC, and resuming by the retry table of the manual."""

import functools
import operator
import os
import random
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import DESCRIPTORS, Key
from ._server import Server
from ._tally import Tally, of_message
from ._watchdog import Watchdog

try:
    import grpc
    from google.protobuf import descriptor_pb2, message_factory
except ImportError as error:
    raise ImportError("server= needs the package's grpc extra: grpcio and protobuf") from error

_MESSAGES: Mapping[str, Any] = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS).file
)

# This client sets no deadline, so one that has passed is a proxy's.
_MAY_PASS = {
    "UNAVAILABLE",
    "RESOURCE_EXHAUSTED",
    "CANCELLED",
    "UNKNOWN",
    "INTERNAL",
    "ABORTED",
    "DEADLINE_EXCEEDED",
}
# grpcio tells a certificate that it doesn't trust from a closed port only in words.
_DISTRUST = re.compile(
    "CERTIFICATE_VERIFY_FAILED|verification check failed|is not in peer certificate", re.IGNORECASE
)
# However short retry_for is, a healthy server gets this long for its next message.
_SHORTEST_WAIT = 1.0
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0


@functools.lru_cache(maxsize=16)
def _channel(server: Server, _process: int) -> grpc.Channel:
    options = [
        # Otherwise a new channel would take over the old one's connection.
        ("grpc.use_local_subchannel_pool", 1),
        # A proxy would read what is sent to loopback without TLS.
        ("grpc.enable_http_proxy", int(not server._is_on_loopback)),
        ("grpc.max_receive_message_length", -1),
        ("grpc.http2.max_frame_size", 1 << 20),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.keepalive_time_ms", 30_000),
        ("grpc.http2.max_pings_without_data", 0),
    ]
    scheme, _, target = server.url.rstrip("/").rpartition("://")
    if scheme == "https":
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(server.ca_certificate), options)
    return grpc.insecure_channel(target, options)


def rows_of(message: Any, row_len: int, max_value: int) -> NDArray[Any]:
    """The rows of a message, if they are of the kind that was asked for."""
    packed = message.packed
    data = packed.data
    if (
        packed.item_bytes in (1, 2, 4)
        and packed.row_length == row_len
        and len(data) == message.count * row_len * packed.item_bytes
    ):
        rows = np.frombuffer(data, f"<u{packed.item_bytes}").reshape(message.count, row_len)
        if rows.max(initial=0) <= max_value:
            return rows
    raise RuntimeError(
        f"the server sent rows that don't match the request: {row_len} values up to {max_value}"
    )


def messages(server: Server, method: str, fields: Mapping[str, Any]) -> Iterator[Any]:
    """Every message of a request for rows, once and in order."""
    rest = _MESSAGES[f"yates.v1.{method}Request"](**fields, encoding="ENCODING_PACKED")
    for message, _ in _resumed(server, method, rest, rest):
        _advance(rest, message)
        yield message


def tally(server: Server, deals: Mapping[str, Any], blank: Tally) -> Tally:
    """A server counts only its own call, so what came before a break is added."""
    averages = [each.expression for each in blank.averages]
    frequencies = [{"expressions": each.expressions} for each in blank.frequencies]
    request = _MESSAGES["yates.v1.TallyRequest"](deals=deals, averages=averages, frequencies=frequencies)
    rest, total, of_earlier_calls = request.deals, blank, blank
    for message, begins_call in _resumed(server, "Tally", request, rest):
        if begins_call:
            of_earlier_calls = total
        before, total = total, of_earlier_calls + of_message(message)
        matched = total.matched - before.matched
        follows = message.next_start - rest.start == total.tried - before.tried >= matched >= 0
        _take(rest, message, follows, message.next_start, matched)
    return total


def _resumed(server: Server, method: str, request: Any, rest: Any) -> Iterator[tuple[Any, bool]]:
    """Each message, and whether it is the first of a call, over as many connections as it takes.

    ``rest`` is the part of ``request`` that says what is still owed. The caller keeps it up to date.
    """
    time_left, pause = server.retry_for, _FIRST_PAUSE

    def wait() -> float:
        """A silent connection gets only half of the time, so that a new one gets the rest."""
        return (
            _SHORTEST_WAIT
            if _is_complete(rest)
            else max(min(time_left, server.retry_for / 2), _SHORTEST_WAIT)
        )

    while not _is_complete(rest):
        stream = _open(server, method, request)
        with Watchdog(stream.cancel, wait()) as watchdog:
            try:
                for number, message in enumerate(stream):
                    watchdog.rest()
                    time_left, pause = server.retry_for, _FIRST_PAUSE
                    yield message, number == 0
                    watchdog.watch(wait())
                cause = "the stream ended early"
            except grpc.RpcError as error:
                if _is_complete(rest):
                    return
                cause = _passing_cause(server, error)
            finally:
                stream.cancel()
        if _is_complete(rest):
            return
        if watchdog.has_fired:
            cause = "the server has stopped sending"
            # Open streams keep their channels.
            _channel.cache_clear()
        time_left -= watchdog.waited()
        if time_left <= 0:
            raise ConnectionError(f"cannot get row {rest.start} from {server.url}: {cause}")
        # The system's generator, so that the user's seeded one is left alone.
        jittered = min(pause * random.SystemRandom().uniform(0.5, 1), time_left)
        time.sleep(jittered)
        time_left, pause = time_left - jittered, min(2 * pause, _LONGEST_PAUSE)


def _open(server: Server, method: str, request: Any) -> Any:
    call: Any = _channel(server, os.getpid()).unary_stream(
        f"/yates.v1.ShuffleService/{method}",
        type(request).SerializeToString,
        _MESSAGES[f"yates.v1.{method}Response"].FromString,
    )
    return call(
        request, metadata=[("authorization", f"Bearer {server.token.strip()}")] if server.token else []
    )


def _passing_cause(server: Server, error: grpc.RpcError) -> str:
    """What broke a stream. It raises if trying again can't help."""
    code, cause = error.code().name, f"{error.details()} ({error.code().name})"
    if code in ("INVALID_ARGUMENT", "OUT_OF_RANGE"):
        raise ValueError(error.details()) from None
    if code == "UNAUTHENTICATED":
        raise PermissionError(f"{server.url}: {cause}") from None
    if code == "NOT_FOUND":
        raise LookupError(error.details()) from None
    if code not in _MAY_PASS:
        raise RuntimeError(f"{server.url}: {cause}") from None
    if _DISTRUST.search(cause):
        raise ConnectionError(f"{server.url}: {cause}") from None
    return cause


def _is_complete(rest: Any) -> bool:
    ended = hasattr(rest, "end") and rest.HasField("end") and rest.start >= rest.end
    return bool(ended or rest.count == 0)


def _advance(rest: Any, message: Any) -> None:
    """Checks that ``message`` is what comes next, and turns ``rest`` into the request for what follows."""
    end = message.next_start if hasattr(message, "next_start") else message.start + message.count
    if getattr(rest, "condition", ""):
        follows = end - rest.start >= message.count == len(message.indexes)
        bounds = [rest.start - 1, *message.indexes, end, rest.end + 1 if rest.HasField("end") else 2**64]
        follows = follows and all(map(operator.lt, bounds, bounds[1:]))
    else:
        follows = end - rest.start == message.count
    _take(rest, message, follows, end, message.count)


def _take(rest: Any, message: Any, follows: bool, end: int, count: int) -> None:
    # A server that ignores the key can't know its commitment, so its predictable rows stop here.
    if rest.key and message.commitment != Key(rest.key).commitment:
        raise RuntimeError(
            "a message from the server lacks the key's commitment, so its rows may not be secret"
        )
    if not follows or message.seed != rest.seed or count > rest.count:
        raise RuntimeError(f"the server sent other rows than those from {rest.start} on")
    rest.start = end
    rest.count -= count
