from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from crowdsite.labeling.progress import progress_of
from crowdsite.projects.models import MemberRole, Project
from crowdsite.web.guards import SignedIn, for_workers


@for_workers
@require_safe
def overview(request: SignedIn, project: Project) -> HttpResponse:
    if request.role == MemberRole.WORKER:
        return redirect(f"{project.get_absolute_url()}work/")
    return render(request, "quality/overview.html", {"project": project, "progress": progress_of(project)})
