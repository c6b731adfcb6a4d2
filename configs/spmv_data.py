"""Writes a random sparse matrix, a vector and their product for spmv.yaml, in the working directory.

gputune passes each constant as NAME=VALUE. The files are raw numbers, so that this runs without NumPy; with it,
`numpy.save` writes .npy files, whose type is checked too.
"""

import random
import sys
from array import array
from itertools import accumulate, pairwise
from pathlib import Path


def main() -> None:
    constants = dict(argument.split("=", 1) for argument in sys.argv[1:])
    rows, per_row = int(constants["ROWS"]), int(constants["PER_ROW"])
    draw = random.Random(1)
    row_starts = array("i", accumulate(draw.choices(range(2 * per_row + 1), k=rows), initial=0))
    columns = array("i", draw.choices(range(rows), k=row_starts[-1]))
    values = array("f", (draw.random() - 0.5 for _ in columns))
    x = array("f", (draw.random() - 0.5 for _ in range(rows)))
    products = [value * x[column] for value, column in zip(values, columns, strict=True)]
    y = array("f", (sum(products[start:end]) for start, end in pairwise(row_starts)))
    for name, numbers in ("row_starts", row_starts), ("columns", columns), ("values", values), ("x", x), ("y", y):
        Path(f"{name}.bin").write_bytes(bytes(numbers))


if __name__ == "__main__":
    main()
