import subprocess

import numpy as np
import pytest

from yates import Permutations, Server, _client


def test_a_broken_stream_resumes(serve, monkeypatch):
    process, address = serve()
    rows_of = _client.rows_of

    def restart_the_server_once(*arguments):
        if process.poll() is None:
            process.kill()
            process.wait()
            serve(listen=address)
        return rows_of(*arguments)

    monkeypatch.setattr(_client, "rows_of", restart_the_server_once)
    rows = Permutations(52, 1, dtype=np.uint8, server=address)[5:2_000_000]
    assert process.poll() is not None
    assert np.array_equal(rows, Permutations(52, 1, dtype=np.uint8)[5:2_000_000])


def test_a_server_that_stays_away_is_an_error(serve):
    process, address = serve()
    perms = Permutations(5, 1, server=Server(address, retry_for=0.3))
    assert perms[0].tolist() == [4, 1, 2, 0, 3]
    process.kill()
    process.wait()
    with pytest.raises(ConnectionError, match="cannot get row 3"):
        perms[3]


def test_tls_and_the_token(serve, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=yates"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "token").write_text("sesame\n")
    _, address = serve(
        "--tls-cert", tmp_path / "cert", "--tls-key", tmp_path / "key", "--token-file", tmp_path / "token"
    )
    certificate = (tmp_path / "cert").read_bytes()
    server = Server(f"https://{address}", "sesame", certificate)
    assert Permutations(5, 1, server=server)[0].tolist() == [4, 1, 2, 0, 3]
    assert "sesame" not in repr(server)
    with pytest.raises(PermissionError, match="token is wrong"):
        Permutations(5, 1, server=Server(f"https://{address}", "barley", certificate))[0]
