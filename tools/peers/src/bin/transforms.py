"""The peers of transforms.rs: PyTorch on a GPU, with CuPy for what it lacks, and SciPy on a CPU.

mathmux's columns are their rows. Each line of input names a call, a type, rows and columns. Each line of output is the
seconds of one call.
"""

import sys
import time

import numpy as np

if sys.argv[1] == "gpu":
    import cupy
    import torch
    from cupyx.scipy import fft as scipy_fft
    from cupyx.scipy import signal
    from torch import fft

    wait, placed, for_scipy = torch.cuda.synchronize, lambda x: torch.from_numpy(x).cuda(), cupy.asarray
else:
    from scipy import fft, signal

    scipy_fft, wait, placed, for_scipy = fft, lambda: None, np.asarray, np.asarray

CALLS = {
    "fft": lambda: fft.fft(z),
    "rows": lambda: fft.fft(z, None, 0),
    "rfft": lambda: fft.rfft(x),
    "irfft": lambda: fft.irfft(half),
    "fft2": lambda: fft.fft2(z),
    "rfft2": lambda: fft.rfft2(x),
    "irfft2": lambda: fft.irfft2(half),
    "dct": lambda: scipy_fft.dct(for_scipy(x)),
    "convolve": lambda: signal.oaconvolve(for_scipy(x), for_scipy(x)[:1, :201], "same", 1),
}

case = None
for line in sys.stdin:
    if line != case:
        case, (call, name, rows, cols) = line, line.split()
        x = placed(np.random.default_rng(0).random((int(cols), int(rows)), {"f32": np.float32, "f64": np.float64}[name]))
        z, half = x + 0j, x[:, : int(rows) // 2 + 1] + 0j
        CALLS[call]()
    wait()
    start = time.perf_counter()
    CALLS[call]()
    wait()
    print(time.perf_counter() - start, flush=True)
