from crowdsite.projects.models.items import Item, Outcome, Truth
from crowdsite.projects.models.members import JoinLink, Member, MemberRole
from crowdsite.projects.models.projects import Hint, Offer, Option, Project, Question

__all__ = [
    "Hint",
    "Item",
    "JoinLink",
    "Member",
    "MemberRole",
    "Offer",
    "Option",
    "Outcome",
    "Project",
    "Question",
    "Truth",
]
