"""Filling a worker's hand with leases."""

import random
import time
from dataclasses import dataclass
from enum import StrEnum

from crowdsite.accounts.models import User
from crowdsite.labeling import choosing, leases, qualifying
from crowdsite.labeling.desk import Desk, desk_of
from crowdsite.labeling.leases import HAND_SIZE, Card
from crowdsite.labeling.models import Purpose
from crowdsite.labeling.queue import carry_on_without_a_fit
from crowdsite.projects.models import Member, Outcome, Project

TRIES = 8


class State(StrEnum):
    WORKING = "working"
    WAITING = "waiting"  # nothing is free now, but a run or a lapsed lease may change that
    DONE = "done"  # the worker has dealt with every open item
    QUOTA = "quota"  # the worker has given their share
    BUDGET = "budget"
    PAUSED = "paused"  # this worker is; see the member's reason
    CLOSED = "closed"  # the project is not live


@dataclass(frozen=True)
class Hand:
    cards: list[Card]
    state: State
    member: Member

    def public(self) -> dict[str, object]:
        """All that the worker is told. A new `schema` means that the questions or options changed."""
        project = self.member.project
        return {
            "items": [card.public() for card in self.cards],
            "state": self.state,
            "stage": self.member.stage,
            "answered": self.member.earned,
            "quota": self.member.quota,
            "price": None if project.price is None else str(project.price),
            "pause_reason": self.member.pause_reason,
            "schema": project.schema_key,
        }


def next_items(*, user: User, project_id: int) -> Hand:
    """Asking is not input, so it renews nothing."""
    for attempt in range(TRIES):
        with desk_of(user, project_id) as desk:
            hand = fill(desk)
            if hand.state != State.WAITING:
                return hand
            if not desk.contended and not carry_on_without_a_fit(desk.project, desk.now):
                break
        time.sleep(random.uniform(0, 0.005 * 2**attempt))
    return hand if choosing.may_get_more(hand.member) else Hand([], State.DONE, hand.member)


def renew(*, user: User, project_id: int) -> Hand:
    with desk_of(user, project_id) as desk:
        leases.extend(desk.member, desk.now)
        hand = fill(desk)
    return look_again(user, hand)


def look_again(user: User, hand: Hand) -> Hand:
    """A transaction that holds an item's lock may not wait for others, so a fresh one makes sure."""
    return next_items(user=user, project_id=hand.member.project_id) if hand.state == State.WAITING else hand


def fill(desk: Desk) -> Hand:
    member = desk.member
    if desk.project.status != Project.Status.LIVE:
        return Hand([], State.CLOSED, member)
    cards = leases.held_by(member)
    limit = None
    while len(cards) < HAND_SIZE and not (limit := _limit_reached(desk, len(cards))):
        stage = member.stage
        if found := _choose(desk, cards):
            leases.grant(member, *found, desk.now)
            cards = leases.held_by(member)
        elif member.stage == stage:
            break
    if limit == State.QUOTA and not cards and member.stage == Member.Stage.TEST:
        qualifying.mark_test(desk.project, member)
    if member.pause_reason or member.excluded:
        return Hand([], State.PAUSED, member)
    return Hand(cards, State.WORKING if cards else limit or State.WAITING, member)


def _limit_reached(desk: Desk, held: int) -> State | None:
    member = desk.member
    if member.pause_reason or member.excluded:
        return State.PAUSED
    if member.quota is not None and member.earned + held >= member.quota:
        return State.QUOTA
    if desk.project.budget is None:
        return None
    left = desk.project.budget - desk.spent()
    # A budget that is only promised comes free again if those leases lapse.
    return State.BUDGET if left <= 0 else State.WAITING if left <= desk.promised() else None


def _choose(desk: Desk, cards: list[Card]) -> tuple[int, str] | None:
    if desk.member.stage != Member.Stage.WORKING:
        is_new = desk.project.entry_test_size and not (cards or desk.member.earned)
        if is_new and _is_finished(desk):
            return None  # a test is paid for, and there is no work left to pass it for
        return qualifying.next_exercise(desk, cards)
    candidates = choosing.find_work(desk)
    if not candidates:
        return None  # no gold either: alone at the end, it would stand out and be paid for nothing
    if item_id := choosing.hidden_gold(desk):
        return item_id, Purpose.GOLD
    if item_id := choosing.claim(candidates):
        return item_id, Purpose.WORK
    desk.contended = True
    return None


def _is_finished(desk: Desk) -> bool:
    """Not so while it has only gold: workers may qualify before the items come."""
    labelled = desk.project.items.filter(outcome__in=[Outcome.CONFIDENT, Outcome.FULL])
    return not choosing.may_get_more(desk.member) and labelled.exists()
