"""Reading packed rows over gRPC, with the library's rules for resuming."""

import functools
import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import DESCRIPTORS, Engine, Remainder, Retries, redacted
from ._server import Server
from ._tally import Tally, from_engine
from ._watchdog import Watchdog

try:
    import grpc
    from google.protobuf import descriptor_pb2, message_factory
except ImportError as error:
    raise ImportError("server= needs the package's grpc extra: grpcio and protobuf") from error

_MESSAGES: Mapping[str, Any] = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS).file
)

# grpcio tells a certificate that it doesn't trust from a closed port only in words.
_DISTRUST = re.compile(
    "CERTIFICATE_VERIFY_FAILED|verification check failed|is not in peer certificate", re.IGNORECASE
)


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


def rows(
    server: Server, method: str, fields: Mapping[str, Any], engine: Engine
) -> Iterator[tuple[list[int], NDArray[Any]]]:
    """All the rows of ``engine``, once and in order, with their indexes if a condition chose them."""
    request = _MESSAGES[f"yates.v1.{method}Request"](**fields, encoding="ENCODING_PACKED")
    remainder = engine.remainder()
    for message in _resumed(server, method, request, request, remainder):
        if method == "Deal":
            indexes = list(message.indexes)
            next_start = message.next_start
        else:
            indexes = []
            next_start = (message.start + message.count) % 2**64
        remainder.take_rows(next_start, message.count, indexes)
        yield indexes, rows_of(message, engine)


def rows_of(message: Any, engine: Engine) -> NDArray[Any]:
    packed = message.packed
    # Each use of the field would copy it.
    data = packed.data
    engine.check_packed(message.count, packed.row_length, packed.item_bytes, data)
    return np.frombuffer(data, f"<u{packed.item_bytes}").reshape(message.count, packed.row_length)


def tally(server: Server, fields: Mapping[str, Any], engine: Engine) -> Tally:
    """The whole tally of ``engine``, which must have something to count."""
    request = _MESSAGES["yates.v1.TallyRequest"](**fields)
    remainder = engine.remainder()
    for message in _resumed(server, "Tally", request, request.deals, remainder):
        total = remainder.take_tally(message.next_start, tally_of(message))
    return from_engine(total)


def tally_of(message: Any) -> tuple[int, int, list[Any], list[Any]]:
    averages = [(each.expression, int(each.sum), int(each.sum_of_squares)) for each in message.averages]
    frequencies = [
        (list(each.expressions), {tuple(cell.values): cell.count for cell in each.cells})
        for each in message.frequencies
    ]
    return message.tried, message.matched, averages, frequencies


def _resumed(server: Server, method: str, request: Any, span: Any, remainder: Remainder) -> Iterator[Any]:
    """Each message, over as many connections as it takes. The caller hands each one to ``remainder``.

    ``span`` is the part of ``request`` that holds its start and count.
    """
    # A table that was unpickled has not been checked.
    server._require_private(has_key=bool(span.key))
    retries = Retries(server.retry_for)
    while not remainder.is_complete:
        span.start = remainder.start
        span.count = remainder.count
        remainder.begin_call()
        stream = _open(server, method, request)
        with Watchdog(stream.cancel, retries.wait()) as watchdog:
            try:
                for message in stream:
                    watchdog.rest()
                    seed = message.seed if message.HasField("seed") else None
                    remainder.take_origin(seed, message.commitment)
                    if method != "Permute":
                        remainder.take_features(list(message.features))
                    yield message
                    retries = Retries(server.retry_for)
                    # Once all has come, only the stream's end is awaited, and that briefly.
                    watchdog.watch(Retries.SHORTEST_WAIT if remainder.is_complete else retries.wait())
                cause = "the stream ended early"
            except grpc.RpcError as error:
                if remainder.is_complete:
                    return
                cause = _passing_cause(server, error)
            finally:
                stream.cancel()
        if remainder.is_complete:
            return
        if watchdog.has_fired:
            cause = "the server has stopped sending"
            # Open streams keep their channels.
            _channel.cache_clear()
        pause = retries.fail(watchdog.waited())
        if pause is None:
            raise ConnectionError(redacted(f"cannot get row {remainder.start} from {server.url}: {cause}"))
        time.sleep(pause)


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
    code = error.code().name
    cause = f"{error.details()} ({code})"
    located = redacted(f"{server.url}: {cause}")
    if code in ("INVALID_ARGUMENT", "OUT_OF_RANGE"):
        raise ValueError(redacted(error.details() or "")) from None
    if code == "UNAUTHENTICATED":
        raise PermissionError(located) from None
    if code == "NOT_FOUND":
        raise LookupError(error.details()) from None
    if not Retries.may_pass(error.code().value[0]):
        raise RuntimeError(located) from None
    if _DISTRUST.search(cause):
        raise ConnectionError(located) from None
    return cause
