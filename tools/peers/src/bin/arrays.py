"""The peers of arrays.rs: PyTorch on a GPU, and NumPy on a CPU. mathmux's columns are their rows.

Each line of input names a call, a type, rows and columns. Each line of output is the seconds of one call.
"""

import sys
import time

if sys.argv[1] == "gpu":
    import torch as xp

    wait = xp.cuda.synchronize

    def random(name, shape):
        return 1 + xp.rand(shape, dtype={"f32": xp.float32, "f64": xp.float64}[name], device="cuda")

    def indices(end, count):
        return xp.randint(end, (count,), device="cuda")

    OWN = {
        "sort": lambda: xp.sort(x, stable=True),
        "argsort": lambda: xp.argsort(x, stable=True),
        "top": lambda: xp.topk(x, few),
        "take": lambda: xp.index_select(x[0], 0, picks),
        "take_columns": lambda: xp.index_select(x, 0, picks),
        "add_at": lambda: y[0].index_add_(0, picks, x[0]),
        "variance": lambda: x.var(1, correction=0),
    }
else:
    import numpy as xp

    generator = xp.random.default_rng(0)

    def wait():
        pass

    def random(name, shape):
        return 1 + generator.random(shape, dtype={"f32": xp.float32, "f64": xp.float64}[name])

    def indices(end, count):
        return generator.integers(end, size=count)

    def top():
        best = xp.argpartition(x, -few)[:, -few:]
        return xp.take_along_axis(best, xp.argsort(-xp.take_along_axis(x, best, 1)), 1)

    OWN = {
        # Equal values cannot be told apart, so NumPy's quickest sort serves for those.
        "sort": lambda: xp.sort(x),
        "argsort": lambda: xp.argsort(x, kind="stable"),
        "top": top,
        "take": lambda: xp.take(x[0], picks),
        "take_columns": lambda: xp.take(x, picks, 0),
        "add_at": lambda: xp.add.at(y[0], picks, x[0]),
        "variance": lambda: x.var(1),
    }

CALLS = OWN | {
    "expression": lambda: (x * 2 + y) * (x - w) / (y + 0.5) + w * w - x * 0.5,
    "fused_sum": lambda: ((x - y) ** 2).sum(),
    "product": lambda: [xp.multiply(x, y, out=w) for _ in range(1000)],
    "sin": lambda: xp.sin(x, out=w),
    "tanh": lambda: xp.tanh(x, out=w),
    "argmin": lambda: x.argmin(1),
    "cumsum": lambda: xp.cumsum(x, 1, out=w),
    "searchsorted": lambda: xp.searchsorted(y[0], x[0]),
}

case = None
for line in sys.stdin:
    if line != case:
        case, (call, name, rows, cols) = line, line.split()
        x, y, w = (random(name, (int(cols), int(rows))) for _ in range(3))
        picks = indices(1000 if call == "add_at" else max(x.shape), max(x.shape))
        if call == "searchsorted":
            y = xp.cumsum(y, 1) / y.sum() + 1
        if call.startswith("top_"):
            call, few = "top", int(call[4:])
        CALLS[call]()
    wait()
    start = time.perf_counter()
    CALLS[call]()
    wait()
    print(time.perf_counter() - start, flush=True)
