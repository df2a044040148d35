"""The proto file's messages by name, as protoc makes them, for mock servers and other clients than ours."""

import tempfile
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory
from grpc_tools import protoc

with tempfile.NamedTemporaryFile() as file:
    folder = Path(__file__).parents[2] / "proto"
    assert protoc.main(["protoc", f"-I{folder}", f"-o{file.name}", "yates/v1/yates.proto"]) == 0
    MESSAGES = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(file.read()).file)
