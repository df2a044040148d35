"""What the README and the manual show is what a reader gets."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ADDRESS = "127.0.0.1:50051"
RELEASED_EXAMPLES = sorted(ROOT.glob("tests/released/manual-*/*.md"))


@pytest.fixture
def shell(binary, tmp_path):
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True, "timeout": 300}
    return lambda script: subprocess.run(["bash", "-ec", script], **options)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES + RELEASED_EXAMPLES if blocks(page, "console") or blocks(page, "pycon")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_page_prints_what_it_shows(page, shell, serve, tmp_path):
    """Its commands, and then its Python, in one folder and beside a server."""
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    address = serve()[1]
    commands = "".join(blocks(page, "console")).replace(ADDRESS, address)
    for example in re.split(r"^\$ ", commands, flags=re.MULTILINE)[1:]:
        command, shown = re.split(r"(?<!\\)\n", example, maxsplit=1)
        if "grpcurl" in command and not shutil.which("grpcurl"):
            continue
        run = shell(command)
        assert (run.returncode, run.stdout) == (0, shown), run.stderr
    if session := "\n".join(blocks(page, "pycon")).replace(ADDRESS, address):
        (tmp_path / "session.txt").write_text(session, encoding="utf-8")
        run = shell(f"{sys.executable} -X utf8 -m doctest -v session.txt")
        assert run.returncode == 0, run.stdout + run.stderr
        assert re.search(r"^[1-9]\d* passed", run.stdout, re.MULTILINE)


def test_the_readmes_main_job(shell, tmp_path):
    [commands] = blocks(ROOT / "README.md", "sh")
    job = commands.removeprefix("cargo install --locked --path . &&").removesuffix("scripts/test\n")
    assert "cargo" not in job and "scripts" not in job
    address = free_address()
    # Without -e, the server is stopped even if the client fails.
    run = shell(f"set +e; export YATES_LISTEN={address}; {job.replace(ADDRESS, address)}")
    assert "rows=1000000" in run.stderr
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert rows.shape == (1_000_000, 52) and rows[1, :3].tolist() == [16, 30, 27]


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_the_manuals_server_with_tls(shell):
    [script] = [block for block in blocks(ROOT / "docs/server.md", "sh") if "openssl" in block]
    run = shell("set +e; " + script.replace("50052", free_address().split(":")[1]))
    assert run.stdout.startswith("4 1 2 0 3\n") and "yates.v1.ShuffleService\n" in run.stdout, run.stderr


def test_the_check_of_an_installed_release_passes(shell, binary):
    run = shell(f"{sys.executable} {ROOT}/python/tests/installed.py {binary}")
    assert run.returncode == 0, run.stderr


def test_every_link_leads_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ], page


def test_the_manuals_pod_holds_its_servers_bound_on_a_node_of_any_size(serve):
    [pod] = blocks(ROOT / "docs/server.md", "yaml")
    threads = re.search(r'--threads, "(\d+)"', pod)[1]
    cpus, mib = re.search(r'limits: { cpu: "(\d+)", memory: (\d+)Mi }', pod).groups()
    bound = re.search(r"memory bound: (\d+) MiB", serve("--threads", threads)[0].stderr.readline())[1]
    assert threads == cpus and int(bound) <= int(mib)


def test_a_release_needs_a_glibc_that_looks_up_hosts_by_itself(shell, tmp_path):
    (tmp_path / "getconf").write_text("#!/bin/sh\necho glibc 2.31\n")
    # Should the script go on, it ends at its next step.
    (tmp_path / "git").write_text("#!/bin/sh\nexit 7\n")
    release = f"chmod +x getconf git; PATH=$PWD:$PATH {ROOT}/scripts/release"
    assert "has glibc 2.31, but" in shell(release).stderr
    (tmp_path / "getconf").write_text("#!/bin/sh\necho glibc 2.34\n")
    assert shell(release).returncode == 7
