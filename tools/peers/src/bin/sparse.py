"""The peers of sparse.rs: CuPy on a GPU, and SciPy on a CPU.

Each line of input names a call, its steps, and the side of a cube or a file. Each line of output is the seconds of one call.
"""

import inspect
import os
import sys
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import scipy.io
import scipy.sparse

if sys.argv[1] == "gpu":
    import cupy as xp
    from cupyx.scipy.sparse import csr_matrix, linalg

    wait = xp.cuda.runtime.deviceSynchronize
else:
    import numpy as xp
    from scipy.sparse import csr_matrix, linalg

    def wait():
        pass


def matrix(source):
    if not source.isdigit():
        return scipy.io.mmread(source)
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (int(source), int(source)))
    return scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line)


TOLERANCE = "rtol" if "rtol" in inspect.signature(linalg.cg).parameters else "tol"
CALLS = {
    "spmv": lambda: [(a @ b).shape for _ in range(int(steps))],
    "cg": lambda: linalg.cg(a, b, maxiter=int(steps), atol=0, **{TOLERANCE: 0}),
    "solve": lambda: linalg.spsolve(a, b),
}

case = held = None
for line in sys.stdin:
    if line != case:
        case, (call, steps, source) = line, line.strip().split(maxsplit=2)
        if source != held:
            held, a = source, csr_matrix(matrix(source).tocsr())
        b = xp.ones(a.shape[0])
        CALLS[call]()
    wait()
    start = time.perf_counter()
    CALLS[call]()
    wait()
    print(time.perf_counter() - start, flush=True)
