"""Runs SciPy's tests of `scipy.fft` with mathmux as the only backend: `python scipy_backend.py PROGRAM_OF_SCIPY_RS`.

SciPy's own helpers check, convert and pad the arguments. Every transform is mathmux's.
"""

import inspect
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import scipy.fft
from scipy.fft._pocketfft import helper

MODULES = ["test_basic", "test_real_transforms", "test_multithreading"]
NORMS = {None: 0, "backward": 0, "ortho": 1, "forward": 2}
servers, lock, reached, counts = {}, threading.Lock(), set(), dict.fromkeys(["passed", "failed", "elsewhere"], 0)


def request(function, x, norm, signal_shape, axes, result_shape, dtype, kind=1):
    precision = {np.float32: "f32", np.float64: "f64"}[x.real.dtype.type]
    words = [function, precision, norm, kind, " ".join(map(str, signal_shape)), " ".join(map(str, axes))]
    with lock:
        # A forked child needs pipes of its own.
        if os.getpid() not in servers:
            servers[os.getpid()] = subprocess.Popen([sys.argv[1], "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        server, y = servers[os.getpid()], np.empty(result_shape, dtype)
        server.stdin.write(";".join(map(str, words)).encode() + b"\n" + x.tobytes())
        server.stdin.flush()
        y[...] = np.frombuffer(server.stdout.read(y.nbytes), dtype).reshape(result_shape)
    reached.add("call")
    return y


def replaced(values, index, value):
    return [value if at == index else old for at, old in enumerate(values)]


def transform(name, x, lengths, axes, norm, kind):
    """`name` is that of the one-dimensional function."""
    has_lengths = lengths is not None
    lengths, axes = helper._init_nd_shape_and_axes(x, lengths, axes)
    complex_type, last = np.result_type(x, np.complex64), len(axes) - 1
    if name in ("irfft", "hfft"):
        n = lengths[last] if has_lengths else 2 * (lengths[last] - 1)
        x = helper._fix_shape(x, replaced(lengths, last, n // 2 + 1), axes)[0].astype(complex_type)
        x, norm = (x.conj(), 2 - norm) if name == "hfft" else (x, norm)
        shape = replaced(x.shape, axes[last], n)
        return request("irfft", x, norm, shape, axes, shape, x.real.dtype)
    x = helper._fix_shape(x, lengths, axes)[0]
    if name in ("fft", "ifft"):
        return request(name, x.astype(complex_type), norm, x.shape, axes, x.shape, complex_type)
    if name in ("rfft", "ihfft"):
        if np.iscomplexobj(x):
            raise TypeError("x must be a real sequence")
        shape = replaced(x.shape, axes[last], lengths[last] // 2 + 1)
        y = request("rfft", x, norm if name == "rfft" else 2 - norm, x.shape, axes, shape, complex_type)
        return y if name == "rfft" else y.conj()
    if np.iscomplexobj(x):
        return transform(name, x.real, None, axes, norm, kind) + 1j * transform(name, x.imag, None, axes, norm, kind)
    for axis in axes:
        x = request(name, x, norm, x.shape, [axis], x.shape, x.dtype, kind)
    return x


class Backend:
    __ua_domain__ = "numpy.scipy.fft"

    @staticmethod
    def __ua_function__(method, args, kwargs):
        given = inspect.signature(method).bind(*args, **kwargs)
        given.apply_defaults()
        given, x = given.arguments, helper._asfarray(np.asarray(given.arguments["x"]))
        is_ortho = given["norm"] == "ortho"
        # mathmux has no long double, no plans of other libraries, and ties a DCT's weights to its norm.
        if x.real.dtype == np.longdouble or given.get("plan") or given.get("orthogonalize") not in (None, is_ortho):
            reached.add("declined")
            return NotImplemented
        helper._workers(given["workers"])
        helper._normalization(given["norm"], True)
        if "n" in given:
            given["s"], given["axes"] = None if given["n"] is None else [given["n"]], [given["axis"]]
        name = method.__name__.rstrip("2n")
        return transform(name, x, given["s"], given["axes"], NORMS[given["norm"]], given.get("type"))


class Tally:
    """A test counts as mathmux's if it ran a transform there, and asked for nothing that was declined."""

    def pytest_runtest_setup(self):
        reached.clear()

    def pytest_runtest_logreport(self, report):
        if report.when != "call" or report.skipped:
            return
        if report.failed and "declined" not in reached:
            counts["failed"] += 1
            print(report.nodeid, report.longreprtext[-1500:], file=sys.stderr)
        else:
            counts["passed" if reached == {"call"} else "elsewhere"] += 1


# The processes that some tests start import this file too.
scipy.fft.set_global_backend(Backend, only=True)

if __name__ == "__main__":
    modules = [f"scipy.fft.tests.{module}" for module in MODULES]
    pytest.main(["-p", "no:cacheprovider", "-p", "no:terminal", "--pyargs", *modules], [Tally()])
    print(counts)
    sys.exit(counts["failed"] > 0 or counts["passed"] < 2500)
