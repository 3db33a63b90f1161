from typing import Any

from crowdsite.projects.models import Project

TITLES = {"": "Add", "items/": "Items", "gold/": "Gold", "downloads/": "Download", "payouts/": "Payouts"}


def data_tabs(project: Project, current: str) -> list[dict[str, Any]]:
    return [
        {"title": title, "href": f"{project.get_absolute_url()}data/{path}", "current": path == current}
        for path, title in TITLES.items()
    ]
