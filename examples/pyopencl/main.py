"""Bounces rays off a floor. Generate its bindings first, in this folder:

kargs bindgen rays.cl --lang python -o rays_cl.py
"""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import rays_cl

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
source = Path(__file__).with_name("rays.cl").read_text()
kernels = rays_cl.Kernels(cl.Program(queue.context, source).build())

on_host = np.zeros(4, rays_cl.ray)
on_host["dir"]["y"] = [-2, -1, 1, 2]
rays = cl.array.to_device(queue, on_host)

floor = {"solid": True, "normal": (0, 1, 0)}
kernels.bounce(queue, rays.shape, None, rays, w=floor, damping=0.5)
print("y:", rays.get()["dir"]["y"].tolist(), "hits:", rays.get()["hits"].tolist())

try:
    kernels.bounce(queue, rays.shape, None, rays, 0.5, floor)
except TypeError as swapped:
    print(swapped)
