#!/usr/bin/env python3
"""Writes made-up search spaces as recordings, to judge a change to the search on spaces that it was not chosen on.

tiled  a rough model of a tiled kernel on a GPU: reuse, coalescing, occupancy, spills and waves
wild   a valley at a random place, with steps and ridges, of which the search's beliefs about GPUs know nothing
"""

import argparse
import gzip
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from random import Random

# A configuration's values, its time (None if it fails) and its compile time.
Rows = Iterator[tuple[tuple[int, ...], float | None, float]]


def tiled(random: Random) -> Rows:
    heights = random.choice([[1, 2, 3, 4, 6, 8], [1, 2, 4, 8, 16]])
    blocks = [[8, 16, 32, 64, 96, 128, 192, 256], [1, 2, 4, 8, 16]]
    lists = [*blocks, [1, 2, 4, 8], heights, [1, 2, 4], [1, 2, 4, 8], [0, 1], [0, 1]]
    registers_each, halo = random.uniform(1, 4), random.choice([1, 2, 4, 8])
    intensity, latency = math.exp(random.uniform(-1.5, 1)), random.uniform(16, 120)
    side, sms = random.choice([1024, 2000, 4096]), random.choice([48, 84, 108])
    staging, roughness = random.uniform(0.3, 0.9), random.uniform(0.01, 0.05)
    for values in itertools.product(*lists):
        block_x, block_y, tile_x, tile_y, vector, unroll, staged, padded = values
        threads, tile, width, height = block_x * block_y, tile_x * tile_y, block_x * tile_x, block_y * tile_y
        shared = 4 * (width + 2 * halo + padded) * (height + 2 * halo) * staged
        if not 32 <= threads <= 1024 or vector > tile_x or padded > staged or shared > 49152:
            continue
        compile_ms = 150 * (1 + tile * unroll / 60) * math.exp(random.gauss(0, 0.1))
        registers = 20 + registers_each * tile + 2 * unroll * vector
        resident = min(32, 2048 // threads, int(65536 / (min(registers, 255) * threads)), 100000 // max(shared, 1))
        if resident == 0:
            yield values, None, compile_ms
            continue
        hidden = 1 - math.exp(-3 * resident * threads / 32 * math.sqrt(min(tile, 8) * min(unroll, 4)) / latency)
        loads = 1 + 0.6 * halo * (1 / tile_x + 1 / tile_y)
        if staged:
            loads = (width + 2 * halo) * (height + 2 * halo) / (width * height) * (1 + staging)
        memory = loads * (1 + 8 / (block_x * vector)) * (1 + 0.08 * (tile_x / vector - 1))
        conflicts = 1.25 if staged and not padded and block_x % 32 == 0 else 1
        compute = intensity * (1 + 0.8 / unroll + 1.5 / tile) * conflicts * math.ceil(threads / 32) * 32 / threads
        grid = math.ceil(side / width) * math.ceil(side / height)
        waves = grid / (resident * sms)
        waste = (math.ceil(waves) / waves) ** 0.6 * grid * width * height / side**2
        time_ms = (memory**3 + compute**3) ** (1 / 3) / hidden * waste * (1 + max(0, registers - 255) / 40)
        yield values, time_ms * math.exp(random.gauss(0, roughness)), compile_ms


def wild(random: Random) -> Rows:
    kinds = [[1, 2, 4, 8, 16], [1, 2, 3, 4, 5, 6], [0, 1], [2, 4, 8], list(range(4, 52, 4)), [1, 2, 4, 8], [0, 1, 2]]
    lists: list[list[int]] = []
    while math.prod(map(len, lists)) < 5000:
        lists.append(random.choice(kinds))
    axes = range(len(lists))
    centres = [random.uniform(-0.2, 1.2) for _ in axes]
    slopes = [math.exp(random.gauss(-0.5, 1)) for _ in axes]
    quirks = [[random.gauss(0, 0.06) for _ in values] for values in lists]
    forms = ["saddle", "step", "step", "ridge"]
    ties = [
        (random.sample(axes, 2), random.gauss(0, 0.6), random.choice(forms), random.uniform(0.2, 0.8)) for _ in axes
    ]
    costs = [random.uniform(0, 0.7) for _ in axes]
    roughness = random.uniform(0.01, 0.05)
    for indices in itertools.product(*(range(len(values)) for values in lists)):
        at = [indices[axis] / (len(lists[axis]) - 1) for axis in axes]
        height = sum(slopes[axis] * abs(at[axis] - centres[axis]) ** 1.5 + quirks[axis][indices[axis]] for axis in axes)
        for (one, other), size, form, place in ties:
            if form == "saddle":
                height += size * (at[one] - 0.5) * (at[other] - 0.5)
            elif form == "step":
                height += abs(size) / 2 * (at[one] + at[other] > 2 * place)
            else:
                height += abs(size * (at[one] - at[other] + place - 0.5))
        time_ms = math.exp(height + random.gauss(0, roughness))
        compile_ms = 200 * math.exp(sum(costs[axis] * at[axis] for axis in axes) + random.gauss(0, 0.1))
        yield tuple(lists[axis][indices[axis]] for axis in axes), time_ms, compile_ms


def write(folder: Path, name: str, rows: Rows, random: Random) -> None:
    cache = {}
    for values, time_ms, compile_ms in list(rows):
        keys = [f"p{index}" for index in range(len(values))]
        row: dict[str, object] = {**dict(zip(keys, values, strict=True)), "compile_time": compile_ms}
        row["time"] = time_ms or "RuntimeFailedConfig"
        if time_ms:
            first = 1.05 * time_ms * math.exp(random.gauss(0, 0.01))
            row["times"] = [first, *(time_ms * math.exp(random.gauss(0, 0.005)) for _ in range(5))]
        cache[",".join(map(str, values))] = row
    with gzip.open(folder / f"{name}.json.gz", "wt", compresslevel=1) as file:
        json.dump({"kernel_name": name, "device_name": "made up", "tune_params_keys": keys, "cache": cache}, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=12, help="of each kind")
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(args.first_seed, args.first_seed + args.count):
        for kind in (tiled, wild):
            random = Random(seed)
            write(args.folder, f"{kind.__name__}_{seed}", kind(random), random)


if __name__ == "__main__":
    main()
