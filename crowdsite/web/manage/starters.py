"""Starting points for a new project. Each only fills in the form."""

from dataclasses import dataclass

from crowdsite.projects.models import Project


@dataclass(frozen=True)
class Starter:
    title: str
    summary: str
    kind: str
    question: str = ""
    options: tuple[str, ...] = ()
    instructions: str = ""
    features: tuple[tuple[str, tuple[str, ...]], ...] = ()


STARTERS = {
    "blank": Starter("Blank", "Write your own question.", Project.Kind.CATEGORY),
    "scenes": Starter(
        "Tag pictures",
        "Everything that is in a picture.",
        Project.Kind.LABELS,
        "tags",
        ("sky", "sun", "water", "tree", "building", "person", "animal", "vehicle"),
        "Tick everything that you can clearly see.\nIf none of it is there, say that none apply.",
    ),
    "dogs": Starter(
        "Classify pictures",
        "A category, helped by easy features.",
        Project.Kind.CATEGORY,
        "breed",
        ("Beagle", "Chihuahua", "Husky", "Malamute", "Poodle", "Pug"),
        "Choose the dog’s breed. If unsure, give your best guess.\nThen describe the dog that you see.",
        (("hair", ("Short", "Long")), ("size", ("Small", "Medium", "Large"))),
    ),
    "topics": Starter(
        "Tag texts",
        "Every topic of a message.",
        Project.Kind.LABELS,
        "topics",
        ("billing", "delivery", "product quality", "returns", "account"),
        "Tick every topic that the message is about.\nLeave out what is only mentioned in passing.",
    ),
    "sentiment": Starter(
        "Classify texts",
        "One choice, such as the tone.",
        Project.Kind.CATEGORY,
        "sentiment",
        ("Positive", "Neutral", "Negative"),
        "How does the writer feel?\nChoose Neutral if the text only states facts, or is evenly mixed.",
    ),
}
