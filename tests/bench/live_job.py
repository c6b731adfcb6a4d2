"""An example job as Python sees it, for Kernel Tuner and for a timer that belongs to neither tuner."""

import math
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml


class LiveJob:
    """Reads as much of the job format as matmul, stencil and nbody use. Their expressions are Python."""

    def __init__(self, path):
        self.path = Path(path)
        self.spec = yaml.safe_load(self.path.read_text())
        self.kernel = self.spec["kernel"]
        self.source = (self.path.parent / self.spec["source"]).read_text()
        self.names = {"ceil": math.ceil, "device": SimpleNamespace(gpu=1)}
        for name, text in self.spec["constants"].items():
            self.names[name] = self.value(text)
        self.parameters = {name: list(self.value(text)) for name, text in self.spec["parameters"].items()}
        self.options = ["--std=c++17", *(f"-D{k}={self.value(v)}" for k, v in self.spec.get("defines", {}).items())]

    def value(self, text, config=()):
        return eval(str(text), {**self.names, **dict(config)})

    def axes(self, key, config):
        return tuple(self.value(axis, config) for axis in self.spec[key])

    def data(self, argument):
        if "value" in argument:
            return {"int32": np.int32, "float": np.float32}[argument["type"]](self.value(argument["value"]))
        count = self.value(argument["size"]) * {"float": 1, "float4": 4}[argument["type"]]
        low, high = argument["fill"]["random"] if isinstance(argument.get("fill"), dict) else (-1, 1)
        return np.random.default_rng(0).uniform(low, high, count).astype(np.float32)

    def arguments(self):
        return [self.data(argument) for argument in self.spec["arguments"]]

    def symbols(self):
        return {symbol["name"]: self.data(symbol) for symbol in self.spec.get("symbols", [])}


def compile_cubin(source, kernel, options, path):
    """Writes the cubin, and returns the kernel's name in it."""
    from cuda.bindings import nvrtc

    def call(function, *arguments):
        status, *results = function(*arguments)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"{function.__name__}: {status} with {options}")
        return results[0] if results else None

    program = call(nvrtc.nvrtcCreateProgram, source.encode(), b"kernel.cu", 0, [], [])
    call(nvrtc.nvrtcAddNameExpression, program, kernel.encode())
    call(nvrtc.nvrtcCompileProgram, program, len(options), [option.encode() for option in options])
    cubin = b" " * call(nvrtc.nvrtcGetCUBINSize, program)
    call(nvrtc.nvrtcGetCUBIN, program, cubin)
    Path(path).write_bytes(cubin)
    return call(nvrtc.nvrtcGetLoweredName, program, kernel.encode()).decode()


class Judge:
    """Times configurations in turn, with CUDA events round a few launches in a row, as Kernel Tuner's users would."""

    ROUNDS = 5
    LAUNCHES = 4

    def __init__(self):
        import cupy

        self.cupy = cupy
        self.compilers = ProcessPoolExecutor(mp_context=get_context("spawn"))

    def load(self, job, configs):
        """A function that launches each one."""
        cupy = self.cupy
        arguments = tuple(cupy.asarray(each) if each.ndim else each for each in job.arguments())
        options = [*job.options, f"--gpu-architecture=sm_{cupy.cuda.Device().compute_capability}"]
        launches = []
        with tempfile.TemporaryDirectory() as folder:
            compiles = []
            for number, config in enumerate(configs):
                path = f"{folder}/{number}.cubin"
                macros = [f"-D{name}={value}" for name, value in config]
                compiles.append(
                    (path, self.compilers.submit(compile_cubin, job.source, job.kernel, options + macros, path))
                )
            for config, (path, compiled) in zip(configs, compiles, strict=True):
                name = compiled.result()
                module = cupy.RawModule(path=path)
                for symbol, data in job.symbols().items():
                    cupy.ndarray(data.shape, data.dtype, module.get_global(symbol)).set(data)
                shape = job.axes("grid", config), job.axes("block", config)
                launches.append(lambda kernel=module.get_function(name), shape=shape: kernel(*shape, arguments))  # noqa: B008
        return launches

    def times(self, job, configs):
        """Milliseconds for each configuration, which is a tuple of (name, value)."""
        launches = self.load(job, configs)
        samples = [[] for _ in configs]
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        for _ in range(self.ROUNDS):
            for launch, own in zip(launches, samples, strict=True):
                launch()  # Keeps the GPU busy while the rest are queued.
                start.record()
                for _ in range(self.LAUNCHES):
                    launch()
                end.record()
                end.synchronize()
                own.append(self.cupy.cuda.get_elapsed_time(start, end) / self.LAUNCHES)
        return {config: statistics.median(own) for config, own in zip(configs, samples, strict=True)}
