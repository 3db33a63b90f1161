from django.urls import path

from crowdsite.web.data import downloads, importing, lists, paying

P = "projects/<int:project_id>/data/"

urlpatterns = [
    path("import/", importing.drop_an_export, name="drop-an-export"),
    path("import/<int:import_id>/", importing.import_page),
    path("import/<int:import_id>/problems.csv", importing.problems_file),
    path(P, importing.add_page, name="data"),
    path(f"{P}upload/<slug:kind>/", importing.upload),
    path(f"{P}imports/<int:import_id>/", importing.import_page),
    path(f"{P}imports/<int:import_id>/files/", importing.more_files),
    path(f"{P}imports/<int:import_id>/problems.csv", importing.problems_file),
    path(f"{P}items/", lists.items),
    path(f"{P}items/<int:item_id>/withdraw/", lists.withdraw, {"withdrawn": True}),
    path(f"{P}items/<int:item_id>/put-back/", lists.withdraw, {"withdrawn": False}),
    path(f"{P}items/withdraw-duplicates/", lists.withdraw_duplicates),
    path(f"{P}gold/", lists.gold),
    path(f"{P}gold/<int:item_id>/remove/", lists.remove_gold),
    path(f"{P}downloads/", downloads.choose),
    path(f"{P}<slug:name>.<slug:ending>", downloads.fetch),
    path(f"{P}payouts/", paying.overview),
    path(f"{P}payouts/record/", paying.record),
    path(f"{P}payouts/<int:payout_id>/undo/", paying.undo),
    path(f"{P}payouts/<int:payout_id>.<slug:ending>", paying.file),
]
