"""Small fitted projects in which it is known who is good."""

from tests.support.making import DOGS, HUSKY, PUG, SCENES, import_answers, make_project, refit

GOOD, CARELESS = ["ann", "bob", "cy"], ["dee", "eve"]
BEAGLE = {"breed": "Beagle", "hair": "Short", "size": "Small"}


def dogs_with_a_wrong_majority(items=30, **settings):
    """Ann, Bob and Cy always agree. On item-0, both careless workers outvote Ann's Pug with Husky."""
    project = make_project(DOGS, items=items, **settings)
    kinds = [PUG, HUSKY, BEAGLE]
    rows = [("item-0", "ann", PUG), *(("item-0", name, PUG | {"breed": "Husky"}) for name in CARELESS)]
    for n in range(1, items):
        rows += [(f"item-{n}", name, kinds[n % 3]) for name in GOOD]
        rows += [(f"item-{n}", "dee", kinds[n // 3 % 3]), (f"item-{n}", "eve", kinds[n // 2 % 3])]
    import_answers(project, rows)
    refit(project)
    return project


def scenes(items=20):
    """Sky goes with sun, and tree stands alone. Nobody ever gives water."""
    project = make_project(SCENES, items=items, name="Scenes")
    rows = [
        (f"item-{n}", name, {"tags": ["sky", "sun"] if n % 2 else ["tree"]})
        for n in range(items)
        for name in GOOD
    ]
    import_answers(project, [*rows, ("item-0", "dee", {"tags": []}), ("item-1", "dee", {"tags": ["tree"]})])
    refit(project)
    return project
