"""Meshes as images, ray cast in numpy so that they need no graphics driver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOImage import vtkJPEGWriter

from .arrays import Affine, Array, Matrix3, Points, unit
from .mesh import Mesh
from .rays import top_view
from .spaces import affine, transform_points

LIGHT = unit(np.array([-0.3, 0.4, 1.0]))
FILL = 0.94  # of an image's width or height
THICKNESS_RAMP = [(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)]
SIGNED_RAMP = [(33, 102, 172), (146, 197, 222), (240, 240, 240), (244, 165, 130), (178, 24, 43)]
ERROR_RAMP = [(225, 228, 232), (250, 190, 90), (200, 30, 30)]
GREY = np.array([215, 218, 224])
FROM_EDGE = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # a quarter turn of the view
Size = tuple[int, int]  # width and height in pixels
CASE_SIZE = (170, 96)  # of each view of a study's case


@dataclass(frozen=True, eq=False)
class Camera:
    """A parallel projection. An image's first row is its lowest."""

    size: Size
    to_pixels: Affine

    @classmethod
    def framing(cls, points: Points, rotation: Matrix3, size: Size, fill: float = FILL) -> Camera:
        """Looking down the rotation's third row, with these points in the middle."""
        turned = points @ rotation.T
        low = turned.min(0)
        high = turned.max(0)
        zoom = fill * np.min(size / (high - low)[:2])
        return cls(
            size, affine(zoom * rotation, np.array([*size, 0]) / 2 - zoom * (low + high) / 2)
        )

    def place(self, points: Points) -> Array:
        """Where points are seen, from the image's top left corner."""
        return transform_points(points, self.to_pixels)[..., :2] * [1, -1] + [0, self.size[1]]

    def blank(self) -> Array:
        """A white image."""
        return np.full((*self.size[::-1], 3), 255.0)


class Raster:
    """What a camera sees of one mesh."""

    def __init__(self, camera: Camera, mesh: Mesh, closed: bool = True) -> None:
        self.camera = camera
        towards_viewer = unit(camera.to_pixels[2, :3])
        faces = mesh.faces[mesh.area_vectors @ towards_viewer > 0] if closed else mesh.faces
        vertices = transform_points(mesh.vertices, camera.to_pixels).astype(np.float32)
        pixels, seen, shares = top_view(Mesh(vertices, faces), camera.size)
        self._pixels = np.divmod(pixels, camera.size[0])
        self._corners = faces[seen]
        self._shares = shares
        self._light = np.abs(
            self._interpolated(mesh.vertex_normals @ unit(LIGHT @ camera.to_pixels[:3, :3]))
        )

    def _interpolated(self, values: Array) -> Array:
        return np.einsum("pc,pc...->p...", self._shares, values.take(self._corners, axis=0))

    def values(self, at_vertices: Array) -> Array:
        """An image of one number for each vertex, with NaN off the mesh."""
        image = np.full(self.camera.size[::-1], np.nan)
        image[self._pixels] = self._interpolated(at_vertices)
        return image

    def painted(self, colours: Array, shading: float, image: Array | None = None) -> Array:
        """The mesh over an image, in one colour or in one for each vertex."""
        image = self.camera.blank() if image is None else image
        colours = colours if colours.ndim == 1 else self._interpolated(colours)
        image[self._pixels] = colours * (1 - shading * (1 - self._light[:, None]))
        return image

    def shaded(self, flat: Array, shading: float, image: Array | None = None) -> Array:
        """The same, from an image of the mesh that was painted with no shading."""
        image = self.camera.blank() if image is None else image
        image[self._pixels] = flat[self._pixels] * (1 - shading * (1 - self._light[:, None]))
        return image


def coloured(values: Array, low: float, high: float, ramp: Sequence[Sequence[int]]) -> Array:
    """Each value's colour on a ramp from `low` to `high`."""
    stops = np.linspace(low, high, len(ramp))
    return np.column_stack([np.interp(values, stops, channel) for channel in zip(*ramp)])


def jpeg(image: Array, quality: int = 90) -> bytes:
    """An image's file."""
    data = vtkImageData()
    data.SetDimensions(*image.shape[1::-1], 1)
    data.GetPointData().SetScalars(numpy_to_vtk(image.reshape(-1, 3).astype(np.uint8), deep=True))
    writer = vtkJPEGWriter()
    writer.SetInputData(data)
    writer.SetQuality(quality)
    writer.WriteToMemoryOn()
    writer.Write()
    return bytes(vtk_to_numpy(writer.GetResult()).tobytes())
