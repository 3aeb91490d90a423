"""Measure the structured layers on one thread, and print a Markdown table."""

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
