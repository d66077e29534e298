"""The peers of everyday.rs: PyTorch on a GPU, and the faster of NumPy and SciPy on a CPU.

Each line of input names a call, a type, rows, columns and a count. Each line of output is the seconds of one call.
"""

import sys
import time

ON_GPU = sys.argv[1] == "gpu"

if ON_GPU:
    import torch
    from torch import linalg as la

    TYPES = {"f32": torch.float32, "f64": torch.float64, "c32": torch.complex64, "c64": torch.complex128}
    wait = torch.cuda.synchronize

    def random(name, count, rows, cols):
        return torch.randn(count, cols, rows, dtype=TYPES[name], device="cuda").mT

    def contenders(call, a, b):
        factors = la.lu_factor(a) if call == "lu_solve" else None
        return {
            "solve": [lambda: la.solve(a, b)],
            "lu_solve": [lambda: la.lu_solve(*factors, b)],
            "inv": [lambda: la.inv(a)],
            "det": [lambda: la.det(a)],
            "cholesky": [lambda: la.cholesky(a)],
            # PyTorch fails on a longer batch.
            "eigh": [lambda: [la.eigh(part) for part in a.split(1 << 14)]],
            "qr": [lambda: la.qr(a)],
            "lstsq": [lambda: la.lstsq(a, b)],
            "svd": [lambda: la.svd(a, full_matrices=False)],
            "pinv": [lambda: la.pinv(a)],
        }[call]

else:
    import numpy as np
    import scipy.linalg as sla
    from numpy import linalg as la

    TYPES = {"f32": np.float32, "f64": np.float64, "c32": np.complex64, "c64": np.complex128}
    generator = np.random.default_rng(0)

    def wait():
        pass

    def random(name, count, rows, cols):
        parts = generator.standard_normal((2 if name[0] == "c" else 1, count, cols, rows))
        return (parts[0] + 1j * parts[1] if name[0] == "c" else parts[0]).astype(TYPES[name]).swapaxes(1, 2)

    def contenders(call, a, b):
        factors = sla.lu_factor(a) if call == "lu_solve" else None
        return {
            "solve": [lambda: la.solve(a, b), lambda: sla.solve(a, b)],
            "lu_solve": [lambda: sla.lu_solve(factors, b)],
            "inv": [lambda: la.inv(a), lambda: sla.inv(a)],
            "det": [lambda: la.det(a), lambda: sla.det(a)],
            "cholesky": [lambda: la.cholesky(a), lambda: sla.cholesky(a, lower=True)],
            "eigh": [lambda: la.eigh(a), lambda: sla.eigh(a)],
            "qr": [lambda: la.qr(a), lambda: sla.qr(a, mode="economic")],
            "lstsq": [lambda: la.lstsq(a, b, rcond=None), lambda: sla.lstsq(a, b)],
            "svd": [lambda: la.svd(a, full_matrices=False), lambda: sla.svd(a, full_matrices=False)],
            "pinv": [lambda: la.pinv(a), lambda: sla.pinv(a)],
        }[call]


def seconds(work):
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


case = None
for line in sys.stdin:
    if line != case:
        case, (call, name, *sizes) = line, line.split()
        rows, cols, count = map(int, sizes)
        a, b = random(name, count, rows, cols), random(name, count, rows, 1)
        if call in ("cholesky", "eigh"):
            a = a.conj().swapaxes(1, 2) @ a
            a[:, range(rows), range(rows)] += rows
        # SciPy takes most batches in a Python loop, so those are NumPy's alone.
        calls = contenders(call, a, b)[:1] if count > 1 else contenders(call, a[0], b[0])
        # The first call of each warms it up, and the second shows which to keep.
        fastest = min(calls, key=lambda work: (seconds(work), seconds(work))[1])
    print(seconds(fastest), flush=True)
