"""Measure the structured layers on one thread, and print a Markdown table.

    pip install --no-deps -r benchmarks/requirements-structures.txt
    python -m benchmarks.structures [--only GROUP]

A time is the mean CPU time of a call in the best of five rounds, in which the contenders take turns. Peers are met
through the torch API, with autograd, and building their (N, K, C, C) potentials counts as their time. Filtered decoding
includes the filter step, on synthetic scores with 0.14 candidates a word, as trained models have.
"""

import argparse

import torch

from benchmarks.structures import peers, scaling

ROWS = {
    "semi-crf": peers.semi_crf,
    "small-semi-crf": peers.small_semi_crf,
    "chain": peers.chain,
    "filtered-decoding": scaling.filtered_decoding,
    "filtered-loss": scaling.filtered_loss,
    "filtered-growth": scaling.filtered_growth,
    "mean": scaling.mean_selection,
    "memory": scaling.memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.structures", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="the rows to run (default: all)")
    names = parser.parse_args().only
    torch.set_num_threads(1)
    print("| Work | spansieve | Against | Ratio |\n|---|---|---|---|")
    for name in names:
        torch.manual_seed(0)
        for line in ROWS[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()
