"""A small drawing surface with smooth edges."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 800, 600
OVERSAMPLING = 2

Point = tuple[float, float]


@dataclass(frozen=True)
class Pen:
    """Draws around an origin, at a scale, and facing right (1) or left (-1)."""

    draw: ImageDraw.ImageDraw
    origin: Point = (0, 0)
    scale: float = 1
    facing: int = 1

    def at(self, x: float, y: float, scale: float = 1, facing: int = 1) -> "Pen":
        return Pen(self.draw, (x, y), scale, facing)

    def oval(self, x: float, y: float, across: float, down: float, colour: str) -> None:
        (cx, cy), size = self._place((x, y)), self.scale * OVERSAMPLING
        self.draw.ellipse(
            (cx - across * size, cy - down * size, cx + across * size, cy + down * size), colour
        )

    def shape(self, points: Sequence[Point], colour: str) -> None:
        self.draw.polygon([self._place(point) for point in points], colour)

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def stroke(self, points: Sequence[Point], width: float, colour: str) -> None:
        thickness = round(width * self.scale * OVERSAMPLING)
        self.draw.line([self._place(point) for point in points], colour, thickness)
        for x, y in points:
            self.oval(x, y, width / 2, width / 2, colour)

    def _place(self, point: Point) -> Point:
        x, y = self.origin[0] + point[0] * self.scale * self.facing, self.origin[1] + point[1] * self.scale
        return x * OVERSAMPLING, y * OVERSAMPLING


class Canvas:
    def __init__(self, colour: str) -> None:
        self.image = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), colour)
        self.pen = Pen(ImageDraw.Draw(self.image))

    def jpeg(self) -> bytes:
        buffer = io.BytesIO()
        self.image.reduce(OVERSAMPLING).save(buffer, "JPEG", quality=92)
        return buffer.getvalue()
