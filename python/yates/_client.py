"""Reading packed rows over gRPC, and resuming when a stream breaks."""

import functools
import os
import random
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import DESCRIPTORS
from ._server import Server

try:
    import grpc
    from google.protobuf import descriptor_pb2, message_factory
except ImportError as error:
    raise ImportError("server= needs the package's grpc extra: grpcio and protobuf") from error

_MESSAGES: Mapping[str, Any] = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS).file
)

# A lost connection or a reset stream can show up as any of these.
_MAY_PASS = {"UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED", "UNKNOWN", "INTERNAL"}
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0


@functools.lru_cache(maxsize=16)
def _channel(server: Server, _process: int) -> grpc.Channel:
    options = [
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


def fill(server: Server, method: str, fields: Mapping[str, Any], start: int, out: NDArray[Any]) -> None:
    """Fills ``out`` with the rows from ``start`` on."""
    done = 0
    for message in messages(server, method, {**fields, "start": start, "count": len(out)}):
        out[done : done + message.count] = rows_of(message)
        done += message.count


def rows_of(message: Any) -> NDArray[Any]:
    values = np.frombuffer(message.packed.data, f"<u{message.packed.item_bytes}")
    return values.reshape(message.count, message.packed.row_length)


def messages(server: Server, method: str, fields: Mapping[str, Any]) -> Iterator[Any]:
    """Every message of a request, once and in order, over as many connections as it takes."""
    rest = _MESSAGES[f"yates.v1.{method}Request"](**fields, encoding="ENCODING_PACKED")
    call: Any = _channel(server, os.getpid()).unary_stream(
        f"/yates.v1.ShuffleService/{method}",
        type(rest).SerializeToString,
        _MESSAGES[f"yates.v1.{method}Response"].FromString,
    )
    metadata = [("authorization", f"Bearer {server.token.strip()}")] if server.token else []
    give_up_at, pause = None, _FIRST_PAUSE
    while not _is_complete(rest):
        stream = call(rest, metadata=metadata)
        try:
            for message in stream:
                _advance(rest, message)
                give_up_at, pause = None, _FIRST_PAUSE
                yield message
            cause = "the stream ended early"
        except grpc.RpcError as error:
            code, cause = error.code().name, f"{error.details()} ({error.code().name})"
            if code in ("INVALID_ARGUMENT", "OUT_OF_RANGE"):
                raise ValueError(error.details()) from None
            if code == "UNAUTHENTICATED":
                raise PermissionError(f"{server.url}: {cause}") from None
            if code == "NOT_FOUND":
                raise LookupError(error.details()) from None
            if code not in _MAY_PASS:
                raise RuntimeError(f"{server.url}: {cause}") from None
        finally:
            stream.cancel()
        if not _is_complete(rest):
            give_up_at = give_up_at or time.monotonic() + server.retry_for
            if time.monotonic() >= give_up_at:
                raise ConnectionError(f"cannot get row {rest.start} from {server.url}: {cause}")
            # The system's generator, so that the user's seeded one is left alone.
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)


def _is_complete(rest: Any) -> bool:
    ended = hasattr(rest, "end") and rest.HasField("end") and rest.start >= rest.end
    return bool(ended or rest.count == 0)


def _advance(rest: Any, message: Any) -> None:
    """Checks that ``message`` is what comes next, and turns ``rest`` into the request for what follows."""
    end = message.next_start if hasattr(message, "next_start") else message.start + message.count
    if getattr(rest, "condition", ""):
        follows = end - rest.start >= message.count == len(message.indexes)
    else:
        follows = end - rest.start == message.count
    if not follows or message.seed != rest.seed or message.count > rest.count:
        raise RuntimeError(f"the server sent other rows than those from {rest.start} on")
    rest.start = end
    rest.count -= message.count
