"""Uses the installed package together with the command that is its argument. It needs only pyarrow."""

import subprocess
import sys
import tempfile

import pyarrow.parquet

import yates

COUNT = 100_000
# Hold'em with seed 42, as the README shows it.
FIRST_DEAL = "Qh 6h 9c Kd 5s As Qs 2s 3s"


def check(command, address, folder):
    deals = yates.Deals("holdem", seed=42)
    rows = deals[:COUNT]
    assert " ".join(yates.card_names(rows[0])) == FIRST_DEAL
    assert sum(deals.map(lambda batch: batch.sum(axis=0), COUNT)).tolist() == rows.sum(axis=0).tolist()
    assert (yates.Deals("holdem", seed=42, server=address)[:COUNT] == rows).all()

    table = deals.to_arrow(COUNT).read_all()
    assert table["board_5"].to_pylist() == yates.card_names(rows[:, 8]).tolist()
    flags = f"deal holdem -n {COUNT} --seed 42 --server {address} -o deals.parquet"
    subprocess.run([command, *flags.split()], cwd=folder, check=True)
    assert pyarrow.parquet.read_table(f"{folder}/deals.parquet").to_pydict() == table.to_pydict()

    # With 3 and 3 values that don't overlap, 2 of the 20 splits are as extreme as the data.
    assert yates.permutation_test(([1, 2, 3], [7, 8, 9]), "mean").pvalue == 0.1


def main(command):
    serve = [command, "serve", "--listen", "127.0.0.1:0", "--log-level", "off"]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(serve, stderr=subprocess.PIPE) as server:
        try:
            check(command, server.stderr.readline().split()[-1].decode(), folder)
        finally:
            server.kill()
    print(f"map, to_arrow, server= and Parquet work, with {yates.__file__}")


if __name__ == "__main__":
    main(*sys.argv[1:])
