"""Reads packed permutations from a server, with nothing of Yates but its proto file.

    pip install grpcio-tools numpy
    python -m grpc_tools.protoc -I proto/yates/v1 --python_out=examples --grpc_python_out=examples yates.proto
    python examples/client.py 127.0.0.1:50051 52 3 18446744073709551615

The arguments are the address, the size, the count and, if wanted, a seed. With `-I proto`, the stubs would
be a package named yates, which hides the real one or is hidden by it. With the folder above, they are not.
"""

import sys

import grpc
import numpy as np
import yates_pb2
import yates_pb2_grpc


def main(address: str, size: int, count: int, seed: int | None = None) -> None:
    request = yates_pb2.PermuteRequest(size=size, count=count, seed=seed, encoding=yates_pb2.ENCODING_PACKED)
    with grpc.insecure_channel(address) as channel:
        for message in yates_pb2_grpc.ShuffleServiceStub(channel).Permute(request):
            if message.start == 0:
                print(f"seed: {message.seed}", *message.warnings, sep="\n", file=sys.stderr)
            packed = message.packed
            rows = np.frombuffer(packed.data, f"<u{packed.item_bytes}").reshape(-1, packed.row_length)
            np.savetxt(sys.stdout, rows, fmt="%d")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    try:
        main(sys.argv[1], *map(int, sys.argv[2:]))
    except (grpc.RpcError, ValueError) as error:
        sys.exit(str(error))
