#!/usr/bin/env python3
"""Draws the rates in a JSON file of `lusolve bench`: plot_bench.py TIMINGS.json PLOT.svg"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def plot(timings: Path, picture: Path) -> None:
    bench = json.loads(timings.read_text(encoding="utf-8"))
    letter = bench["results"][0]["type"]
    results = [result for result in bench["results"] if result["type"] == letter]
    sizes = [result["n"] for result in results]

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    ceiling = [result["gemm_tflops"] for result in results]
    axes.plot(sizes, ceiling, "--", color="gray", label="GEMM")
    for side in ("lusolve", "peer"):
        if results[0][side]:
            rates = [result[side]["factor"]["tflops"] for result in results]
            axes.plot(sizes, rates, "o-", label=results[0][side]["name"].split(" (")[0])
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, [str(n) for n in sizes])
    axes.set_ylim(bottom=0)
    axes.set(xlabel="n", ylabel="TFLOP/s", title=f"LU, type {letter}: {bench['setting']['device']}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plot(Path(sys.argv[1]), Path(sys.argv[2]))
