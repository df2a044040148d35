"""What the README and the manual show is what a reader gets."""

import doctest
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED_EXAMPLES = sorted(ROOT.glob("tests/released/manual-*/*.md"))


@pytest.fixture
def shell(binary, tmp_path):
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True, "timeout": 300}
    return lambda script: subprocess.run(["bash", "-ec", script], **options)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def for_each_page_with(language):
    pages = [page for page in PAGES + RELEASED_EXAMPLES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@for_each_page_with("console")
def test_commands_print_what_is_shown(page, shell, serve):
    address = serve()[1]
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, shown = re.split(r"(?<!\\)\n", example, maxsplit=1)
        if command.startswith("grpcurl") and not shutil.which("grpcurl"):
            continue
        run = shell(command.replace("127.0.0.1:50051", address))
        assert (run.returncode, run.stdout) == (0, shown), run.stderr


@for_each_page_with("pycon")
def test_the_python_of_a_page(page, shell, tmp_path, monkeypatch):
    for command, file in re.findall(r"^\$ (yates .* -o (\S+))$", page.read_text(), re.MULTILINE):
        if file in "".join(blocks(page, "pycon")):
            shell(command).check_returncode()
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


def test_the_readmes_main_job(shell, tmp_path):
    [job] = [block for block in blocks(ROOT / "README.md", "sh") if "yates serve" in block]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    # Without -e, the server is stopped even if the client fails.
    run = shell(f"set +e; export YATES_LISTEN={address}; {job.replace('127.0.0.1:50051', address)}")
    assert "rows=1000000" in run.stderr
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert rows.shape == (1_000_000, 52) and rows[1, :3].tolist() == [16, 30, 27]


def test_every_link_leads_somewhere():
    for page in PAGES:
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
