#!/usr/bin/env python3
"""Experiments on the search, over a folder of recordings (*.json.gz). Build the target bench_search first.

warm      a start from a 150-trial run on another GPU, and from that run reversed, against a cold start
workers   the time to the target with 8 and 32 simulated workers, and the efficiency of an exhaustive search
own-stop  where the search ends with no limit
settings  chooses settings on all kernels but one, and scores them on that one
compare   the defaults against variations such as "cost_weight=0 noise=0.1"
"""

import argparse
import math
import random
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median

# The range that each setting is chosen from. Where the low end is above zero, draws are even in the logarithm.
RANGES = {
    "exploration": (1.5, 4.5),
    "cost_weight": (0, 1.4),
    "flatness": (0.05, 1),
    "value_weight": (0.25, 1.6),
    "derived_weight": (0.02, 0.3),
    "differs_weight": (0.005, 0.1),
    "trend_variance": (0.05, 2),
    "noise": (0.005, 0.15),
    "power_of_two_bonus": (0, 1.2),
    "doubling_bonus": (-2, 2),
    "block_size_bonus": (0, 0.8),
}
EXHAUSTIVE = 2


@dataclass
class Lap:
    kernel: str
    seconds: float  # Until the leader was on target; for a run that missed, until it ended.
    reached: bool
    tried: int
    won: bool
    total_seconds: float


Laps = dict[str, list[Lap]]


def run(args: argparse.Namespace, variations: list[str]) -> list[Laps]:
    lines = "".join(f"seeds={args.seeds} first_seed={args.first_seed} {variation}\n" for variation in variations)
    command = [args.program, "laps", args.recordings]
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = []
    for block in output.strip().split("\n\n"):
        laps: Laps = defaultdict(list)
        for line in block.splitlines():
            space, kernel, seconds, reached, tried, won, total = line.split("\t")
            laps[space].append(Lap(kernel, float(seconds), reached == "1", int(tried), won == "1", float(total)))
        results.append(laps)
    return results


def median_seconds(laps: list[Lap]) -> float:
    return median(lap.seconds if lap.reached else math.inf for lap in laps)


def print_speedups(base: Laps, others: dict[str, Laps]) -> None:
    """How many times sooner each variation's median run is on target than the base's."""
    print(f"{'':24}{'base, s':>9}" + "".join(f"{title:>{len(title) + 4}}" for title in others))
    ratios = {
        space: [median_seconds(base[space]) / median_seconds(laps[space]) for laps in others.values()] for space in base
    }
    ratios["geometric mean"] = [
        max(math.prod(column), 0) ** (1 / len(base)) for column in zip(*ratios.values(), strict=True)
    ]
    for space, row in ratios.items():
        seconds = f"{median_seconds(base[space]):9.1f}" if space in base else " " * 9
        cells = (f"{ratio:{len(title) + 3}.2f}x" for title, ratio in zip(others, row, strict=True))
        print(f"{space:24}{seconds}{''.join(cells)}")


def warm(args: argparse.Namespace) -> None:
    cold, related, reversed_history = run(args, ["", "history=1", "history=-1"])
    print_speedups(cold, {"another GPU": related, "misleading": reversed_history})


def workers(args: argparse.Namespace) -> None:
    counts = (1, 8, 32)
    whole = f"seeds=1 trials=0 to_the_end=1 strategy={EXHAUSTIVE}"
    laps = run(args, [f"workers={count} {rest}" for rest in ("trials=800", whole) for count in counts])
    print("Simulated clock. Time to the target:")
    print_speedups(laps[0], {"8 workers": laps[1], "32 workers": laps[2]})
    for count, many in zip(counts[1:], laps[4:], strict=True):
        shares = [laps[3][space][0].total_seconds / many[space][0].total_seconds / count for space in many]
        print(f"Exhaustive, {count} workers: {geometric_mean(shares):.0%} efficient; {min(shares):.0%} at worst")


def own_stop(args: argparse.Namespace) -> None:
    (laps,) = run(args, ["trials=0 to_the_end=1"])
    tried = {space: median(lap.tried for lap in runs) for space, runs in laps.items()}
    won = {space: mean(lap.won for lap in runs) for space, runs in laps.items()}
    for space in laps:
        print(f"{space:24}{tried[space]:5.0f} tried; on target in {won[space]:.0%}")
    print(f"{'all':24}{geometric_mean(tried.values()):5.0f} tried; on target in {mean(won.values()):.0%}")


def setting_at(name: str, share: float) -> str:
    low, high = RANGES[name]
    return f"{name}={low * (high / low) ** share if low > 0 else low + (high - low) * share:.3g}"


def settings(args: argparse.Namespace) -> None:
    """Each draw runs once on each space. A setting's effect is a parabola through the draws' log times."""
    import numpy as np

    generator = random.Random(args.first_seed)
    draws = np.array([[generator.random() for _ in RANGES] for _ in range(args.draws)])
    survey = run(
        args,
        [
            f"seeds=1 first_seed={10_000 + index} trials=130 " + " ".join(map(setting_at, RANGES, draw))
            for index, draw in enumerate(draws)
        ],
    )
    kernels = {space: laps[0].kernel for space, laps in survey[0].items()}
    terms = np.column_stack([draws - 0.5, (draws - 0.5) ** 2, np.ones(len(draws))])

    def chosen_without(kernel: str | None) -> str:
        spaces = [space for space in kernels if kernels[space] != kernel]
        times = [mean(math.log(laps[space][0].seconds) for space in spaces) for laps in survey]
        fit = np.linalg.lstsq(terms, times, rcond=None)[0]
        grid = np.linspace(-0.5, 0.5, 21)
        # Curvatures are too noisy to take as they are. With a floor, a setting that matters little stays mid-range.
        curvatures = np.maximum(fit[len(RANGES) : -1], 0) + 0.3
        curves = (slope * grid + curvature * grid**2 for slope, curvature in zip(fit, curvatures, strict=False))
        return " ".join(map(setting_at, RANGES, (grid[curve.argmin()] + 0.5 for curve in curves)))

    choices = {kernel: chosen_without(kernel) for kernel in sorted(set(kernels.values()))}
    for kernel, choice in choices.items():
        print(f"without {kernel}: {choice}")
    print(f"with all: {chosen_without(None)}")
    defaults, *scored = run(args, ["", *choices.values()])
    by_kernel = dict(zip(choices, scored, strict=True))
    print_speedups(defaults, {"its kernel left out": {space: by_kernel[kernels[space]][space] for space in kernels}})


def compare(args: argparse.Namespace) -> None:
    defaults, *others = run(args, ["", *args.variations])
    print_speedups(defaults, dict(zip(args.variations, others, strict=True)))


def main() -> None:
    experiments = {"warm": warm, "workers": workers, "own-stop": own_stop, "settings": settings, "compare": compare}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("variations", nargs="*")
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bench/bench_search")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--draws", type=int, default=1000, help="for `settings`")
    args = parser.parse_args()
    experiments[args.experiment](args)


if __name__ == "__main__":
    main()
