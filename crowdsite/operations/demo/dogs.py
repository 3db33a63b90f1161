"""Drawn dogs. The coat and build show the breed, and the fence behind shows the size."""

import math
from dataclasses import dataclass
from random import Random

from crowdsite.operations.demo.canvas import HEIGHT, WIDTH, Canvas, Pen

HAIR, SIZE = ["Short", "Long"], ["Small", "Large"]
FOLLOWS_BREED = 0.93
DARK = "#2b2420"


@dataclass(frozen=True)
class Breed:
    description: str
    hair: str
    size: str
    coat: str
    ears: str
    muzzle: str
    length: float = 105
    legs: float = 95
    snout: float = 38
    pricked_ears: bool = False
    curled_tail: bool = False
    spotted: bool = False


BREEDS = {
    "Dachshund": Breed(
        "Brown, long body, short legs", "Short", "Small", "#8a4a24", "#5e2f14", "#8a4a24", 150, 48, 48
    ),
    "Dalmatian": Breed("White with black spots", "Short", "Large", "#fbfbf8", DARK, "#fbfbf8", spotted=True),
    "Husky": Breed(
        "Grey and white, pointed ears",
        "Long",
        "Large",
        "#7b8591",
        "#565e68",
        "#f7f7f7",
        pricked_ears=True,
        curled_tail=True,
    ),
    "Pomeranian": Breed(
        "Orange, pointed ears", "Long", "Small", "#e8873a", "#c96a20", "#f8d9b4", 82, 66, 26, True, True
    ),
    "Pug": Breed(
        "Fawn with a flat black face", "Short", "Small", "#dfc398", DARK, DARK, 88, 70, 20, curled_tail=True
    ),
    "Retriever": Breed("Golden, hanging ears", "Long", "Large", "#dca94f", "#b98530", "#e9c27a"),
}


def invent(random: Random) -> dict[str, str]:
    name = random.choice(list(BREEDS))

    def mostly(usual: str, options: list[str]) -> str:
        return usual if random.random() < FOLLOWS_BREED else options[1 - options.index(usual)]

    return {"breed": name, "hair": mostly(BREEDS[name].hair, HAIR), "size": mostly(BREEDS[name].size, SIZE)}


def draw(dog: dict[str, str], random: Random) -> bytes:
    canvas = Canvas(random.choice(["#cfe6f3", "#dcebf0", "#bfdcf0"]))
    pen, wood = canvas.pen, random.choice(["#9fb4a6", "#a9b6c6", "#b7a9b8"])
    pen.box(0, 430, WIDTH, HEIGHT, random.choice(["#8fc46f", "#7fb86a"]))
    for y in (300, 385):
        pen.box(0, y, WIDTH, y + 16, wood)
    for x in range(random.randint(-50, 0), WIDTH, 62):
        pen.shape([(x, 450), (x, 268), (x + 19, 246), (x + 38, 268), (x + 38, 450)], wood)
    scale = random.uniform(1.45, 1.65) if dog["size"] == "Large" else random.uniform(0.68, 0.82)
    place = pen.at(random.uniform(360, 440), random.uniform(510, 540), scale, random.choice([1, -1]))
    _dog(place, BREEDS[dog["breed"]], dog["hair"] == "Long", random)
    return canvas.jpeg()


def portrait(name: str) -> bytes:
    canvas, breed = Canvas("#cfe6f3"), BREEDS[name]
    _dog(canvas.pen.at(360, 540, 1.6), breed, breed.hair == "Long", Random(0))
    return canvas.jpeg()


def _dog(pen: Pen, breed: Breed, shaggy: bool, random: Random) -> None:
    """The origin is on the ground, under the middle of the body."""
    half, back = breed.length, -breed.legs - 28
    head_x, head_y = half - 2, back - 72

    def mass(x: float, y: float, across: float, down: float) -> None:
        pen.oval(x, y, across, down, breed.coat)
        tufts = round((across + down) / 2.2) if shaggy else 0
        for tuft in range(tufts):
            dx, dy = math.cos(2 * math.pi * tuft / tufts), math.sin(2 * math.pi * tuft / tufts)
            root, reach = (x + (across - 8) * dx, y + (down - 8) * dy), random.uniform(20, 32)
            tip = root[0] + reach * dx - 6, root[1] + reach * dy + 8
            pen.shape(
                [(root[0] - 9 * dy, root[1] + 9 * dx), tip, (root[0] + 9 * dy, root[1] - 9 * dx)], breed.coat
            )

    pen.oval(0, 4, half + 30, 13, "#6aa055")
    for x in (-half + 24, -half + 56, half - 58, half - 26):
        foot = x + random.uniform(-7, 7)
        pen.stroke([(x, back), (foot, -10)], 23, breed.coat)
        pen.oval(foot + 6, -6, 17, 10, breed.coat)
    curl = [(0, 0), (-22, -26), (-16, -54), (8, -60), (20, -44)]
    tail = [
        (x - half + 12, y + back - 16)
        for x, y in (curl if breed.curled_tail else [(0, 0), (-32, -18), (-52, -50)])
    ]
    pen.stroke(tail, 14, breed.coat)
    for x, y in tail[1:] if shaggy else []:
        mass(x, y, 13, 13)
    mass(0, back, half, 47)
    pen.stroke([(half - 38, back), (head_x, head_y)], 56, breed.coat)
    mass(head_x, head_y, 43, 40)
    for _ in range(22 if breed.spotted else 0):
        angle, out, size = random.uniform(0, 2 * math.pi), random.random() ** 0.5, random.uniform(4, 8)
        pen.oval((half - 14) * out * math.cos(angle), back + 35 * out * math.sin(angle), size, size, DARK)
    if breed.pricked_ears:
        for x in (head_x - 32, head_x):
            pen.shape([(x, head_y - 24), (x + 10, head_y - 78), (x + 32, head_y - 30)], breed.ears)
    else:
        pen.oval(head_x - 22, head_y + 2, 16, 14 + breed.snout / 2, breed.ears)
    pen.oval(head_x + 30, head_y + 13, breed.snout, 20, breed.muzzle)
    pen.oval(head_x + 25 + breed.snout, head_y + 6, 9, 7, "#111111")
    pen.oval(head_x + 32, head_y + 33, 8, 11, "#e8798a")
    pen.oval(head_x + 14, head_y - 11, 6, 6, "#111111")
    pen.oval(head_x + 16, head_y - 13, 2, 2, "#ffffff")
