"""The networks on a GPU beside the CPU: how far they differ, and how long they take. It needs no VTK."""

import argparse
import time

import numpy as np

from skeletal_learning.geometry.sampling import Samples
from skeletal_learning.network.points_net import PointsNet
from skeletal_learning.network.weights_file import load_network
from skeletal_learning.parallel.threads import one_thread
from skeletal_learning.srep.prediction import NETWORK_GRID, predict_control_points, srep_network
from skeletal_learning.surface.model import SAMPLE_COUNT
from skeletal_learning.training.generator import random_shape

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cuda")
parser.add_argument("--model")
args = parser.parse_args()
meshes = [random_shape(np.random.default_rng([7, index]), NETWORK_GRID)[0] for index in range(40)]
shapes = [Samples.of(mesh, SAMPLE_COUNT) for mesh in meshes]


def srep(device, samples):
    return predict_control_points(srep_network(args.model, device), samples)


def points(device, samples):
    network = load_network("points", PointsNet, None, device)
    spheres = network(network.backend.tensor(network.cloud(samples)[None]))
    return network.backend.array(spheres.centres)


def timed(predict, device):
    predict(device, shapes[0])
    start = time.perf_counter()
    with one_thread():
        results = np.array([predict(device, samples) for samples in shapes])
    return results, 1000 * (time.perf_counter() - start) / len(shapes)


print(
    f"| Network | CPU, ms | {args.device}, ms | Difference, median | Largest |\n|---|---|---|---|---|"
)
for predict in (srep, points):
    ours, cpu = timed(predict, "cpu")
    theirs, gpu = timed(predict, args.device)
    gaps = np.abs(ours - theirs).reshape(len(shapes), -1).max(1)
    print(
        f"| {predict.__name__} | {cpu:.1f} | {gpu:.1f} | {np.median(gaps):.1e} | {gaps.max():.1e} |"
    )
