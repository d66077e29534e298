"""Four of the examples beside the same programs in NumPy: `python3 examples.py FOLDER_OF_THE_BUILT_EXAMPLES`."""

import re
import subprocess
import sys
import time

import numpy as np

random = np.random.default_rng(0)


def kmeans():
    homes = random.normal(0, 10, (32, 16))
    points = (homes[np.arange(500_000) % 32] + random.normal(size=(500_000, 16))).astype(np.float32)
    yield
    centres = points[:32].copy()
    for _ in range(10):
        labels = ((centres**2).sum(1) - 2 * points @ centres.T).argmin(1)
        counts = np.bincount(labels, minlength=32)[:, None]
        sums = np.stack([np.bincount(labels, column, 32) for column in points.T], 1)
        centres = np.where(counts > 0, sums / counts, centres).astype(np.float32)
    np.argpartition((points**2).sum(1) - 2 * points[:200] @ points.T, 10)


def softmax_regression():
    samples = random.standard_normal((200_000, 128), np.float32)
    labels = (samples @ random.standard_normal((128, 10), np.float32)).argmax(1)
    yield
    weights, mean, square = np.zeros((3, 128, 10), np.float32)
    for step in range(1, 301):
        batch = (step - 1) % (200_000 // 2048)
        if batch == 0:
            order = random.permutation(200_000)
        chosen = order[batch * 2048 : (batch + 1) * 2048]
        x = samples[chosen]
        p = x @ weights
        p = np.exp(p - p.max(1, keepdims=True))
        gradient = x.T @ (p / p.sum(1, keepdims=True) - (labels[chosen, None] == np.arange(10))) / 2048
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        weights = weights - 0.05 / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)


def particle_filter():
    n = 1_000_000
    yield
    particles, comb = np.zeros(n), np.arange(n)
    for step in range(30):
        moved = 0.9 * particles + random.normal(0, 0.5, n)
        likelihood = -0.5 * ((moved - np.sin(step / 4) - 0.3 * np.cos(step * 2.3)) / 0.4) ** 2
        weights = np.cumsum(np.exp(likelihood - likelihood.max()))
        particles = moved[np.searchsorted(weights, (comb + random.random()) / n * weights[-1])]
        particles.mean()


def point_cloud():
    points = random.normal(size=(20_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    yield
    squares = (points**2).sum(1)
    blocks = np.split(points, range(1024, 20_000, 1024))
    patches = points[np.concatenate([np.argpartition(squares - 2 * block @ points.T, 16)[:, :16] for block in blocks])]
    patches -= patches.mean(1, keepdims=True)
    np.linalg.eigh(patches.swapaxes(1, 2) @ patches)
    u, _, vh = np.linalg.svd((points - points.mean(0)).T @ (points - points.mean(0)))
    u @ np.diag([1, 1, np.linalg.det(u @ vh)]) @ vh


def seconds_of_numpy(program):
    steps = program()
    next(steps)
    start = time.perf_counter()
    next(steps, None)
    return time.perf_counter() - start


def seconds_of_example(name):
    printed = subprocess.run(f"{sys.argv[1]}/{name}", capture_output=True, text=True, check=True).stdout
    number, unit = re.search(r"take ([\d.]+)(\S+)", printed).groups()
    return float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6}[unit]


for program in (kmeans, softmax_regression, particle_filter, point_cloud):
    # The first run of an example fills a GPU's cache of kernels.
    ours, theirs = np.min([(seconds_of_example(program.__name__), seconds_of_numpy(program)) for _ in range(2)], 0)
    print(f"| {program.__name__} | {ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {theirs / ours:.2f} |", flush=True)
