"""Drawn scenes, in which labels go together as they do in photographs."""

import math
from collections.abc import Callable
from random import Random

from crowdsite.operations.demo.canvas import HEIGHT, WIDTH, Canvas, Pen

LABELS = ["sky", "sun", "cloud", "plane", "water", "boat", "tree", "house", "mountain"]
# Each setting's chance of showing a label. The last two look straight down, and so have no sky.
SETTINGS = [
    {"sky": 1, "sun": 0.6, "cloud": 0.4, "water": 1, "boat": 0.7, "mountain": 0.15},
    {"sky": 1, "sun": 0.4, "cloud": 0.5, "tree": 0.9, "house": 0.7, "plane": 0.1},
    {"sky": 1, "sun": 0.3, "cloud": 0.8, "plane": 0.9},
    {"sky": 1, "cloud": 0.3, "mountain": 1, "tree": 0.7, "water": 0.4},
    {"water": 1, "boat": 0.8},
    {"tree": 0.9, "house": 0.4},
]
HORIZON = 380


def invent(random: Random) -> list[str]:
    chances = random.choice(SETTINGS)
    return [label for label in LABELS if random.random() < chances.get(label, 0)]


def draw(labels: list[str], random: Random) -> bytes:
    canvas = Canvas(random.choice(["#8fc46f", "#a3c975", "#7fb86a"]))
    pen, horizon = canvas.pen, HORIZON + random.randint(-30, 30) if "sky" in labels else 0
    on_land = bool({"tree", "house"} & set(labels))
    shore = 500 if on_land else horizon

    def scatter(label: str, paint: Callable[[Pen], None], most: int, top: float, bottom: float) -> None:
        if label in labels:
            for x in random.sample(range(110, WIDTH - 90, 145), random.randint(1, most)):
                paint(
                    pen.at(x, random.uniform(top, bottom), random.uniform(0.8, 1.2), random.choice([1, -1]))
                )

    if "sky" in labels:
        pen.box(0, 0, WIDTH, horizon, random.choice(["#a9d8f5", "#8ec9f0", "#c2e2f4"]))
    scatter("mountain", _mountain, 3, horizon, horizon)
    scatter("sun", _sun, 1, 70, 100)
    scatter("cloud", _cloud, 3, 140, 190)
    scatter("plane", _plane, 1, 220, 280)
    if "water" in labels:
        pen.box(0, shore, WIDTH, HEIGHT, "#2f7fc1")
        for _ in range((HEIGHT - shore) // 12):
            x, y = random.uniform(0, WIDTH), random.uniform(shore + 15, HEIGHT)
            pen.stroke([(x + 9 * step, y - 5 * (step % 2)) for step in range(5)], 3, "#8cc4ee")
    scatter("boat", _boat, 2, max(shore + 70, 220), 550)
    scatter("tree", _tree, 4, max(horizon + 30, 240), 440)
    scatter("house", _house, 1, 470, 490)
    return canvas.jpeg()


def _sun(pen: Pen) -> None:
    for ray in range(12):
        x, y = math.cos(ray * math.pi / 6), math.sin(ray * math.pi / 6)
        pen.stroke([(44 * x, 44 * y), (58 * x, 58 * y)], 5, "#ffc83d")
    pen.oval(0, 0, 35, 35, "#ffd23f")


def _cloud(pen: Pen) -> None:
    for x, y, size in [(-38, 6, 22), (-10, -10, 30), (22, 0, 25), (46, 10, 17), (0, 10, 20)]:
        pen.oval(x, y, size * 1.15, size, "#ffffff")


def _plane(pen: Pen) -> None:
    pen.shape([(-55, -4), (-78, -42), (-62, -42), (-30, -8)], "#d64541")
    pen.oval(0, 0, 78, 14, "#f1f3f5")
    pen.shape([(18, 2), (-28, 48), (-44, 48), (-16, 2)], "#868e96")
    for x in range(-30, 56, 14):
        pen.oval(x, -4, 3, 3, "#34506b")


def _mountain(pen: Pen) -> None:
    pen.shape([(-170, 0), (0, -190), (170, 0)], "#7d8794")
    pen.shape([(0, -190), (170, 0), (40, 0)], "#69727f")
    pen.shape([(-45, -140), (0, -190), (45, -140), (18, -150), (0, -132), (-20, -150)], "#f8f9fa")


def _boat(pen: Pen) -> None:
    pen.stroke([(0, -10), (0, -112)], 4, "#5c4033")
    pen.shape([(5, -108), (58, -20), (5, -20)], "#ffffff")
    pen.shape([(-5, -90), (-42, -20), (-5, -20)], "#ffe8a3")
    pen.shape([(-62, -12), (66, -12), (44, 16), (-46, 16)], "#b5452f")


def _tree(pen: Pen) -> None:
    pen.box(-8, -70, 8, 0, "#6f4e37")
    for x, y, colour in [(-26, -82, "#2b7a3b"), (26, -84, "#2b7a3b"), (0, -114, "#37904a")]:
        pen.oval(x, y, 36, 34, colour)


def _house(pen: Pen) -> None:
    pen.box(-58, -76, 58, 0, "#f6ead4")
    pen.shape([(-72, -76), (0, -130), (72, -76)], "#b5452f")
    pen.box(-38, -50, -12, 0, "#6f4e37")
    pen.box(10, -56, 40, -28, "#7db9e3")
