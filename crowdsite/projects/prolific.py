"""Prolific's side of a study: the parameters of its link, and the code that a participant takes back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from django.utils import timezone

from crowdsite.common.errors import Refused
from crowdsite.projects.models import Member

PARTICIPANT = "PROLIFIC_PID"
PARAMETERS = (PARTICIPANT, "STUDY_ID", "SESSION_ID")
COMPLETION_ADDRESS = "https://app.prolific.com/submissions/complete"
# Short gaps between items are normal, and are no reason to end a study early.
PATIENCE = timedelta(minutes=2)


@dataclass(frozen=True)
class Completion:
    note: str = ""
    code: str = ""

    def public(self) -> dict[str, str]:
        address = f"{COMPLETION_ADDRESS}?{urlencode({'cc': self.code})}" if self.code else ""
        return {"note": self.note, "code": self.code, "address": address}


def participant_in(parameters: Mapping[str, str]) -> str:
    if any("{{" in parameters.get(name, "") for name in PARAMETERS):
        raise Refused("This link still has placeholders where your ids belong. Open the study from Prolific.")
    participant = parameters.get(PARTICIPANT, "").strip()
    if not re.fullmatch(r"[A-Za-z0-9]{1,100}", participant):
        raise Refused("This link does not carry a Prolific id. Open the study from Prolific.")
    return participant.lower()


def completion_for(member: Member, *, has_work: bool, may_get_work: bool) -> Completion:
    """Judged by saved answers alone. Whoever runs out of items through no fault of theirs has finished."""
    link = member.link
    if link is None or not member.outside_id:
        return Completion()
    if member.quota is None or member.earned < member.quota:
        if member.pause_reason or member.excluded:
            return _with_code("The study ends here for you.", link.screen_out_code)
        idle = timezone.now() - (member.answered_at or member.joined_at)
        if has_work or (may_get_work and idle < PATIENCE):
            return Completion()
        if not member.earned:
            return Completion("You have given no answers, so please return the study on Prolific.")
        if may_get_work:
            return _with_code("Your answers are saved, and you need not wait.", link.completion_code)
    return _with_code("Your answers are saved.", link.completion_code)


def _with_code(note: str, code: str) -> Completion:
    if code:
        return Completion(f"{note} Take this code back to Prolific:", code)
    return Completion(f"{note} There is no code for this, so please message the researcher on Prolific.")
