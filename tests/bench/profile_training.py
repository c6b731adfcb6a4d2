"""A PyTorch training loop that prints its own speed, for profile_overhead.py to run with and without tracing."""

import argparse
import json
import time

import torch


def seconds_per_step(width, batch, seconds):
    """Trains four transformer layers on random tokens, reading the loss back every ten steps as a logger would."""
    layer = torch.nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(8192, width),
        torch.nn.TransformerEncoder(layer, 4, enable_nested_tensor=False),
        torch.nn.Linear(width, 8192),
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(8192, (batch, 257), device="cuda")

    def ten_steps():
        start = time.perf_counter()
        for _ in range(10):
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        loss.item()
        return (time.perf_counter() - start) / 10

    times = [ten_steps(), ten_steps()][1:]
    while sum(times) * 10 < seconds:
        times.append(ten_steps())
    return sum(times) / len(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="how long to time each model")
    seconds = parser.parse_args().seconds
    sizes = {"width 1024, batch 64": (1024, 64), "width 256, batch 4": (256, 4)}
    print(json.dumps({name: seconds_per_step(*size, seconds) for name, size in sizes.items()}))


if __name__ == "__main__":
    main()
