"""An imported model as a target: its size, and the points that stand for it in planning."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.kit.model import face_normals
from ocdgen.scene import Array
from ocdgen.seeding import stream

THINNEST_M = 0.001
_SURFACE_POINTS = 3000


def sized(model: Model, longest_m: float) -> Model:
    """Scaled evenly, and standing over the origin. A level sheet gets an underside, and so a height."""
    model = model.grounded().scale(longest_m / model.size.max())
    return model + model.move(y=THINNEST_M) if model.size[1] < THINNEST_M / 2 else model


def outline_of(model: Model) -> Array:
    """(n, 3) points that stand for the model in planning: its hull's corners, and an even spread over its surface.

    Its own vertices may be far too many, or too few to feel the bulge of a cushion beneath a wide face.
    """
    vertices = model.vertices
    try:
        corners = vertices[ConvexHull(vertices).vertices]
    except QhullError:
        corners = vertices
    rng, areas = stream("outline"), np.linalg.norm(face_normals(vertices, model.faces), axis=1)
    triangles = vertices[model.faces[rng.choice(len(areas), _SURFACE_POINTS, p=areas / areas.sum())]]
    weights = rng.dirichlet((1, 1, 1), _SURFACE_POINTS)
    return np.concatenate([corners, (triangles * weights[:, :, None]).sum(axis=1)])
