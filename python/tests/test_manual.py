"""What the README and the manual show is what a reader gets."""

import doctest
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
RELEASED_EXAMPLES = sorted(ROOT.glob("tests/released/manual-*/*.md"))
LARGEST_SEED = str(2**64 - 1)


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
def test_the_python_of_a_page(page, tmp_path, monkeypatch):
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


@pytest.fixture(params=["python", "node"])
def example_client(request, shell, tmp_path):
    """The command that runs a client, made as its own first lines say."""
    if request.param == "node":
        if not (ROOT / "examples/node/node_modules").exists():
            pytest.skip("needs node")
        return f"node {ROOT}/examples/node/client.mjs"
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    (tmp_path / "examples").mkdir()
    text = Path(shutil.copy(ROOT / "examples/client.py", tmp_path / "examples")).read_text()
    assert shell(sys.executable + re.search(r" -m grpc_tools.*", text)[0]).returncode == 0
    both = "import yates_pb2_grpc, yates; print(yates.Permutations(5, seed=1)[0])"
    assert shell(f"cd examples && {sys.executable} -c '{both}'").stdout == "[4 1 2 0 3]\n"
    return f"{sys.executable} examples/client.py"


def test_the_example_clients_read_packed_rows_and_keep_the_seed(example_client, shell, serve):
    address = serve()[1]
    for size, count, seed in [
        (52, 5000, LARGEST_SEED),
        (300, 3, 2**53 + 1),
        (70_000, 2, 0),
        (5, 0, 1),
        (9, 2, ""),
    ]:
        run = shell(f"{example_client} {address} {size} {count} {seed}")
        reported = re.search(r"seed: (\d+)", run.stderr)[1]
        assert run.returncode == 0 and str(seed) in ("", reported)
        assert run.stdout == shell(f"yates permute {size} -n {count} --seed {reported}").stdout
    for arguments, message in [("0 1", "size is 0"), (f"5 1 {2**64}", str(2**64)), ("5 1 x7", "x7")]:
        run = shell(f"{example_client} {address} {arguments}")
        assert run.returncode == 1 and not run.stdout and message in run.stderr
