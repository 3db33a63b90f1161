from crowdsite.accounts.models import LogEntry, User


def log(
    actor: User | None,
    action: str,
    detail: str = "",
    *,
    project_id: int | None = None,
    person: User | None = None,
) -> None:
    """Call inside the transaction that makes the change. No actor means the site or its operator."""
    LogEntry.objects.create(actor=actor, action=action, detail=detail, project_id=project_id, person=person)
