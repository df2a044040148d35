import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binary():
    """The `yates` command, as `cargo test` built it."""
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug" / "yates"


@pytest.fixture(scope="module")
def serve(binary):
    """Starts a real server, and returns its process and address."""
    with ExitStack() as stack:

        def start(*flags, listen="127.0.0.1:0", log_level="off"):
            command = [binary, "serve", "--listen", listen, "--log-level", log_level, *flags]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            line = process.stderr.readline()
            assert line.startswith("listening on "), line
            return process, line.split()[-1]

        yield start


@pytest.fixture
def secured(serve, tmp_path):
    """The URL of a server with TLS and the token "sesame", and the path of its certificate."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    make += " -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "token").write_text("sesame\n")
    files = {"--tls-cert": "cert", "--tls-key": "key", "--token-file": "token"}
    address = serve(*(f"{flag}={tmp_path / name}" for flag, name in files.items()))[1]
    return address.replace("127.0.0.1", "https://localhost"), tmp_path / "cert"


@pytest.fixture(scope="module", params=["in process", "over gRPC"])
def server(request, serve):
    return serve()[1] if request.param == "over gRPC" else None


@pytest.fixture(scope="session")
def client():
    """A Dask cluster takes seconds to start, so the tests share one. None may kill or add a worker."""
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "threads_per_worker": 1}
    # Not the default client, so that tests without it compute in their own process.
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client
