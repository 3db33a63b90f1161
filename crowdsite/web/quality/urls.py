from django.urls import include, path

from crowdsite.web.quality import items, labels, overview, results, worker, workers

pages = [
    path("", overview.overview, name="overview"),
    path("runs/", overview.runs, name="runs"),
    path("runs/new/", overview.run_now, name="run-now"),
    path("results/", results.results, name="results"),
    path("items/<int:item_id>/", items.item_page, name="item"),
    path("workers/", workers.workers, name="workers"),
    path("workers/<int:member_id>/", worker.worker_page, name="worker"),
    path("workers/<int:member_id>/<slug:action>/", worker.act, name="worker-action"),
    path("labels/", labels.labels, name="labels"),
]

urlpatterns = [path("projects/<int:project_id>/", include(pages))]
