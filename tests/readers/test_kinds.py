"""Discovery on the corpus's eleven kinds of simulated table.

Run as a script, it prints the figures of docs/accuracy/discovery.md. Its argument is the number of tables of each kind.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

COMMAND = os.environ.get("STEMMA_COMMAND", Path(__file__).parents[2] / "target/release/stemma")
TOOLS = Path(os.environ.get("STEMMA_CORPUS", "missing")) / "tools"
FIRST_SEED = 200
# The rows of each kind, and the least skeleton F1 of its first five tables.
KINDS = {
    "gaussian": (500, 0.94),
    "ordinal5": (300, 0.90),
    "ordinal7": (1000, 0.97),
    "poisson": (500, 0.93),
    "zero-inflated": (500, 0.86),
    "categories": (1000, 0.96),
    "risk": (1000, 0.97),
    "cohort": (1000, 0.98),
    "clustered": (1000, 0.98),
    "age": (5000, 0.98),
    "growth": (500, 0.98),
}


def calibration_error(claims):
    """The mean gap, over ten bins, between the probabilities of 0.05 or more and the share of them that are true."""
    probabilities, truths = np.array([claim for claim in claims if claim[0] >= 0.05]).T
    bins = np.minimum(10 * probabilities, 9).astype(int)
    return np.abs(np.bincount(bins, probabilities - truths)).sum() / len(bins)


def measure(kind, count, folder):
    simulating, scoring = (runpy.run_path(TOOLS / name) for name in ["simulate_table.py", "score_table.py"])
    table, scores, links, arrows = folder / "table.csv", [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        simulating["write"](kind, KINDS[kind][0], seed, str(folder / "table"))
        result = json.loads(subprocess.run([COMMAND, "discover", table, "--json"], capture_output=True).stdout)
        truth = {tuple(row) for row in scoring["rows"](folder / "table.truth.csv")}
        either = truth | {(child, parent) for parent, child in truth}
        scores.append(scoring["score"](result, table))
        links += [(it["probability"], (it["from"], it["to"]) in either) for it in result["adjacencies"]]
        arrows += [(it["probability"], (it["from"], it["to"]) in truth) for it in result["edges"]]
    totals = {name: sum(score[name] for score in scores) for name in ["f1", "right", "backwards"]}
    return totals | {"f1": totals["f1"] / count, "links": calibration_error(links), "arrows": calibration_error(arrows)}


@pytest.mark.skipif(not TOOLS.exists(), reason="needs STEMMA_CORPUS")
@pytest.mark.parametrize("kind", KINDS)
def test_links_are_found_and_sure_arrows_are_seldom_backwards(kind, tmp_path):
    figures = measure(kind, 5, tmp_path)
    assert figures["f1"] >= KINDS[kind][1]
    assert 6 * figures["backwards"] <= figures["right"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        line = "| {kind} | {rows} | {f1:.2f} | {right}, {backwards} | {links:.3f} | {arrows:.3f} |"
        for kind, (rows, _) in KINDS.items():
            print(line.format(kind=kind, rows=rows, **measure(kind, int(sys.argv[1]), Path(scratch))), flush=True)
