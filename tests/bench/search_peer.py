#!/usr/bin/env python3
"""Time to the target on recorded spaces: gputune beside Kernel Tuner. Needs `pip install kernel_tuner matplotlib`.

The target is within 5% of the best time and among the best 1% of the space. The clock is the recorded compile time,
once for each configuration, plus the recorded launches that the tuner asks for: 7 for Kernel Tuner, its default.
gputune is there when its leader is on target. Kernel Tuner is there as soon as it tries such a configuration, is shown
the mean of all recorded launches, and is restarted when it ends early. Its best strategy is picked for each space.
"""

import argparse
import gzip
import json
import math
import random
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import kernel_tuner
import numpy as np
from constraint import FunctionConstraint
from kernel_tuner import util
from kernel_tuner.interface import Options, strategy_map
from matplotlib import pyplot

PEER_STRATEGIES = (
    "genetic_algorithm simulated_annealing hybrid_vndx adaptive_tabu_greywolf pso diff_evo firefly_algorithm "
    "dual_annealing greedy_ils bayes_opt"
)
OUR_STRATEGIES = {"ucb": "gputune", "ucb1": "plain UCB1", "random": "random search"}
PEER_LAUNCHES = 7

Key = tuple[Any, ...]
Curve = list[tuple[float, float]]  # At each moment in seconds, the true time of what the tuner would name.


class Recording:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name.removesuffix(".json.gz")
        self.contents = gzip.decompress(path.read_bytes())
        self.data = json.loads(self.contents)
        self.names: list[str] = self.data["tune_params_keys"]
        self.rows = {self.key(row): row for row in self.data["cache"].values()}
        times = sorted(time for time in map(self.time, self.rows) if math.isfinite(time))
        self.best, self.target = times[0], min(1.05 * times[0], times[len(times) // 100])

    def key(self, config: dict[str, Any]) -> Key:
        return tuple(config[name] for name in self.names)

    def time(self, key: Key) -> float:
        time = self.rows[key].get("time")
        return time if isinstance(time, float) else math.inf

    def seconds(self, key: Key, done: int | None, launches: int) -> float:
        """What a visit costs, after `done` launches of that configuration; None for its first visit."""
        row = self.rows[key]
        times = row.get("times") or [row.get("time")] if math.isfinite(self.time(key)) else [0]
        total = sum(times[((done or 0) + launch) % len(times)] for launch in range(launches))
        return float(total + (row["compile_time"] if done is None else 0)) / 1000

    def arrival(self, curve: Curve) -> float:
        return next((clock for clock, time in curve if time <= self.target), math.inf)


def our_curve(program: str, recording: Recording, strategy: str, seed: int) -> Curve:
    trials = ["--trials", "200" if strategy == "ucb" else "2500"]
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "tune", "--replay", str(recording.path), "--db", f"{folder}/db", "--json", *trials]
        output = subprocess.run(
            [*command, "--strategy", strategy, "--seed", str(seed)], capture_output=True, check=True
        )
    curve, clock = [], 0.0
    launched: dict[Key, int] = {}
    for trial in json.loads(output.stdout)["trials"]:
        key = recording.key(trial["config"])
        clock += recording.seconds(key, launched.get(key), trial["launches"])
        launched[key] = launched.get(key, 0) + trial["launches"]
        if trial["leader"]:
            curve.append((clock, recording.time(recording.key(trial["leader"]))))
    return curve


class RunEndedError(BaseException):
    """Not an Exception, which some strategies catch."""


class PeerRuns:
    """A user-defined strategy that runs Kernel Tuner's own many times, so that the space is built only once."""

    def __init__(self, recording: Recording, strategies: list[str], seeds: range) -> None:
        self.recording, self.strategies, self.seeds = recording, strategies, seeds
        self.curves: dict[str, list[Curve]] = {}

    def tune(self, space: Any, runner: Any, options: Any) -> list[Any]:
        # A run that is behind the best median so far cannot make its strategy the best, and is cut off there.
        cutoff = math.inf
        for strategy in self.strategies:
            curves: list[Curve] = []
            missed = 0
            for seed in self.seeds:
                curves.append(self.run_once(strategy, seed, cutoff, (space, runner, options)))
                missed += math.isinf(self.recording.arrival(curves[-1]))
                if missed > len(self.seeds) / 2:
                    break
            else:
                self.curves[strategy] = curves
                cutoff = min(cutoff, median(map(self.recording.arrival, curves)))
        return []

    def run_once(self, strategy: str, seed: int, cutoff: float, tuner: tuple[Any, Any, Any]) -> Curve:
        space, runner, options = tuner
        recording = self.recording
        curve: Curve = [(0, math.inf)]
        seen: set[Key] = set()

        def run(configs: Iterable[Key], run_options: Any) -> list[Any]:
            configs = list(map(tuple, configs))
            for key in configs:
                if key not in seen and key in recording.rows:
                    seen.add(key)
                    clock, best = curve[-1]
                    curve.append((clock + recording.seconds(key, None, PEER_LAUNCHES), min(best, recording.time(key))))
                    if curve[-1][1] <= recording.target or curve[-1][0] > cutoff:
                        raise RunEndedError
            return list(type(runner).run(runner, configs, run_options))

        random.seed(seed)
        np.random.seed(seed)
        runner.run = run
        try:
            for _ in range(200):
                runner.visited_results.clear()
                options["budget"] = util.TuningBudget(None, space.size)
                options["strategy_options"] = Options({})
                strategy_map[strategy].tune(space, runner, options)
        except RunEndedError:
            pass
        return curve


def peer_curves(recording: Recording, strategies: list[str], seeds: range) -> dict[str, list[Curve]]:
    runs = PeerRuns(recording, strategies, seeds)
    valid = frozenset(recording.rows)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cache = Path(folder) / "cache.json"
        cache.write_bytes(recording.contents)
        kernel = recording.data["kernel_name"]
        kernel_tuner.tune_kernel(
            kernel,
            f"__global__ void {kernel}() {{}}",
            recording.data["problem_size"],
            [],
            {name: recording.data["tune_params"][name] for name in recording.names},
            restrictions=[FunctionConstraint(lambda *values: values in valid)],
            cache=str(cache),
            simulation_mode=True,
            strategy=runs,
            quiet=True,
        )
    return runs.curves


def draw(axes: Any, recording: Recording, lines: dict[str, list[Curve]]) -> None:
    ours = median(map(recording.arrival, lines["gputune"]))
    end = ours if math.isfinite(ours) else lines["gputune"][0][-1][0]
    moments = np.geomspace(end / 12, end * 40, 120)
    for title, curves in lines.items():
        times = [[next((time for clock, time in reversed(curve) if clock <= moment), math.inf) for curve in curves]
                 for moment in moments]  # fmt: skip
        shares = recording.best / np.median(times, axis=1)
        shown = np.median(times, axis=1) > recording.target
        shown[1:] |= shown[:-1].copy()
        shown = np.logical_and.accumulate(shown)
        axes.plot(moments[shown], shares[shown], label=title, linestyle="--" if title == "random search" else "-")
    axes.axhline(recording.best / recording.target, color="grey", linewidth=0.7, linestyle=":")
    axes.set(title=recording.name, xscale="log", xlabel="seconds of tuning", ylabel="share of the best speed")
    axes.set_ylim(max(0.0, 1 - 12 * (1 - recording.best / recording.target)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gputune")
    parser.add_argument("recordings", type=Path, help="a folder of Kernel Tuner cache files, *.json.gz")
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--strategies", default=PEER_STRATEGIES, help="Kernel Tuner's, with spaces between")
    parser.add_argument("--plot", type=Path, help="where to draw the median run of each tuner")
    args = parser.parse_args()
    seeds = range(1, args.seeds + 1)
    paths = sorted(args.recordings.glob("*.json.gz"))
    rows = math.ceil(len(paths) / 4)
    figure, grid = pyplot.subplots(rows, 4, figsize=(14, 3.2 * rows), layout="constrained", squeeze=False)

    print(f"Median seconds to the target over {args.seeds} seeds, beside Kernel Tuner {kernel_tuner.__version__}")
    print(f"{'':22}" + "".join(f"{title:>15}" for title in [*OUR_STRATEGIES.values(), "Kernel Tuner"]) + "    lead")
    leads = []
    for path, axes in zip(paths, grid.flat, strict=False):
        recording = Recording(path)
        lines = {
            title: [our_curve(args.gputune, recording, strategy, seed) for seed in seeds]
            for strategy, title in OUR_STRATEGIES.items()
        }
        peers = peer_curves(recording, args.strategies.split(), seeds)
        best = min(peers, key=lambda strategy: median(map(recording.arrival, peers[strategy])))
        lines["Kernel Tuner's best strategy"] = peers[best]
        seconds = [median(map(recording.arrival, curves)) for curves in lines.values()]
        leads.append(max(seconds[-1] / seconds[0], 0.1))
        cells = "".join(f"{value:15.1f}" for value in seconds)
        print(f"{recording.name:22}{cells}{leads[-1]:7.2f}x  ({best})", flush=True)
        draw(axes, recording, lines)
    print(f"Lead: {geometric_mean(leads):.2f}x (geometric mean); {min(leads):.2f}x at worst")
    if args.plot:
        figure.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
        figure.savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
