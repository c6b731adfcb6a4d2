"""Compares `gputune profile` with Nsight Compute on the examples: verdict, kernel time and wall time.

ncu is given the least program that can launch each kernel: it fills the buffers on the device, launches once and
verifies nothing. Neither tool's time includes compiling. Needs a GPU whose counters may be read, nvcc and ncu.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ARGUMENTS = {
    "saxpy": "{N}, 2.5f, reals({N}), reals({N})",
    "reduction": "{N}, reals({N}), (double*)reals(2)",
    "histogram": "{N}, (unsigned char*)words({N} / 4), words(256)",
    "transpose": "{ROWS}, {COLUMNS}, reals({ROWS} * {COLUMNS}), reals({ROWS} * {COLUMNS})",
    "stencil": "{WIDTH}, {HEIGHT}, reals({WIDTH} * {HEIGHT}), reals({WIDTH} * {HEIGHT})",
    "matmul": "{M}, {N}, {K}, reals({M} * {K}), reals({K} * {N}), reals({M} * {N})",
    "nbody": "{N}, 0.01f, (float4*)reals(4 * {N}), (float4*)reals(4 * {N})",
}
HOST = """
__global__ void scatter(unsigned* data, size_t count, bool real) {
    const size_t i = blockIdx.x * 256ull + threadIdx.x;
    unsigned long long x = (i + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb >> 32;
    if (i < count) data[i] = real ? __float_as_uint(x * 0x1p-32f) : x;
}
unsigned* words(size_t count, bool real = false) {
    unsigned* data;
    cudaMalloc(&data, 4 * count);
    scatter<<<(count + 255) / 256, 256>>>(data, count, real);
    return data;
}
float* reals(size_t count) { return (float*)words(count, true); }
"""
SECTIONS = [
    "SpeedOfLight",
    "SpeedOfLight_RooflineChart",
    "ComputeWorkloadAnalysis",
    "MemoryWorkloadAnalysis",
    "InstructionStats",
    "LaunchStats",
    "Occupancy",
]
PEAK = ".avg.pct_of_peak_sustained_elapsed"


def timed(command, **options):
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True, **options)
    return output, time.perf_counter() - start


def build_launcher(example, shape, program):
    kernel = shape["kernels"][0]
    macros = {**shape["config"], "RADIUS": shape["constants"].get("R", 0)}
    grid, block = (", ".join(map(str, kernel[key])) for key in ("grid", "block"))
    arguments = ARGUMENTS[example].format(**shape["constants"])
    program.with_suffix(".cu").write_text(
        "".join(f"#define {name} {value}\n" for name, value in macros.items())
        + f'#include "{ROOT}/kernels/{example}.cu"\n{HOST}'
        + f"int main() {{ {kernel['name']}<<<dim3({grid}), dim3({block})>>>({arguments});"
        + " return cudaDeviceSynchronize(); }\n"
    )
    subprocess.check_call(["nvcc", "-std=c++17", "-arch=native", program.with_suffix(".cu"), "-o", program])


def run_ncu(program, kernel):
    sections = [word for section in SECTIONS for word in ("--section", section)]
    report = program.with_suffix(".ncu-rep")
    _, seconds = timed(["ncu", "--clock-control", "none", *sections, "-k", kernel, "-fo", report, program])
    read = ["ncu", "--import", report, "--csv", "--print-units", "base", "--page"]
    rows = list(csv.DictReader(subprocess.check_output([*read, "raw"], text=True).splitlines()))
    details = csv.DictReader(subprocess.check_output([*read, "details"], text=True).splitlines())
    rule = " ".join(row["Rule Description"] for row in details if row.get("Rule Name") == "SOLBottleneck")
    duration, compute, memory = (
        float(rows[-1][name].replace(",", ""))
        for name in ("gpu__time_duration.sum", "sm__throughput" + PEAK, "gpu__compute_memory_throughput" + PEAK)
    )
    return {"seconds": seconds, "time_ms": duration / 1e6, "compute": compute, "memory": memory, "rule": rule}


def ncu_verdict(ncu):
    """From the sentence of ncu's own rule. Near a peak, that does not name the side, which is then the busier one."""
    for words, verdict in (
        ("greater than 80", "compute" if ncu["compute"] >= ncu["memory"] else "memory"),
        ("Memory is more heavily", "memory"),
        ("Compute is more heavily", "compute"),
        ("well-balanced", "balanced"),
        ("latency issues", "latency"),
        ("grid is too small", "latency"),
    ):
        if words in ncu["rule"]:
            return verdict
    return "unread"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputune")
    parser.add_argument("--keep", type=Path, help="a folder for each example's results, as JSON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(GPUTUNE_DB=f"{folder}/store.db", GPUTUNE_CACHE=f"{folder}/cache")

        def profile(example, *flags):
            command = [arguments.gputune, "profile", "--json", *flags, ROOT / f"configs/{example}.yaml"]
            output, seconds = timed(command, stderr=subprocess.DEVNULL)
            return json.loads(output) | {"seconds": seconds}

        estimates = {example: profile(example, "--no-counters") for example in ARGUMENTS}
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda example: build_launcher(example, estimates[example], folder / example), ARGUMENTS))
        print("example    ncu (compute, memory)   counters         estimate         ncu us   ours   wall: ncu, ours")
        for example, estimate in estimates.items():
            counters = profile(example)
            kernel = counters["kernels"][0]
            ncu = run_ncu(folder / example, kernel["name"])
            line = f"{example:10} {ncu_verdict(ncu):9}{ncu['compute']:3.0f} {ncu['memory']:3.0f}        "
            for ours in (kernel, estimate["kernels"][0]):
                shares = [100 * (ours["utilisation"][side] or 0) for side in ("compute", "memory")]
                line += f"{ours['verdict']:9}{shares[0]:3.0f} {shares[1]:3.0f} "
            line += f"{ncu['time_ms'] * 1e3:7.1f} {kernel['time_ms'] / ncu['time_ms'] - 1:+6.1%}"
            print(f"{line}   {ncu['seconds']:.2f} s, {counters['seconds']:.2f} s ({kernel['evidence']})", flush=True)
            if arguments.keep:
                results = {"ncu": ncu, "counters": counters, "estimate": estimate}
                (arguments.keep / f"{example}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
