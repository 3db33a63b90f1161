from django.urls import path, re_path

from crowdsite.api.views import data, data_downloads, data_imports, data_payouts

P = "projects/<int:project_id>/"
FILE = r"(?P<name>results|answers|workers|gold|images|archive)\.(?P<ending>[a-z]+)"

urlpatterns = [
    path(f"{P}items/", data.items, name="items"),
    path(f"{P}items/<int:item_id>/", data.item, name="item"),
    path(f"{P}items/withdraw-duplicates/", data.withdraw_duplicates, name="withdraw-duplicates"),
    path(f"{P}gold/", data.gold, name="gold"),
    path(f"{P}gold/<int:item_id>/", data.gold_item, name="gold-item"),
    path(f"{P}imports/", data_imports.project_imports, name="project-imports"),
    path("imports/", data_imports.new_project, name="imports"),
    path("imports/<int:import_id>/", data_imports.one_import, name="import"),
    path("imports/<int:import_id>/choices/", data_imports.choices, name="import-choices"),
    path("imports/<int:import_id>/problems/", data_imports.problems, name="import-problems"),
    path(f"{P}payouts/", data_payouts.project_payouts, name="payouts"),
    path(f"{P}payouts/due/", data_payouts.due, name="payouts-due"),
    path(f"{P}payouts/<int:payout_id>/", data_payouts.payout, name="payout"),
    path(
        f"{P}payouts/<int:payout_id>.<slug:ending>", data_downloads.PayoutFile.as_view(), name="payout-file"
    ),
    re_path(
        rf"^projects/(?P<project_id>[0-9]{{1,18}})/{FILE}\Z",
        data_downloads.ProjectFile.as_view(),
        name="download",
    ),
]
