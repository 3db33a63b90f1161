from crowdsite.api.calls import route
from crowdsite.api.views import data, data_downloads, data_imports, data_payouts

P, IMPORT = "projects/<int:project_id>/", "imports/<int:import_id>/"
PAYOUT = f"{P}payouts/<int:payout_id>"

urlpatterns = [
    route(f"{P}items/", "items", GET=data.list_items, POST=data.add_items),
    route(f"{P}items/<int:item_id>/", "item", GET=data.read_item, PATCH=data.change_item),
    route(f"{P}items/withdraw-duplicates/", "withdraw-duplicates", POST=data.withdraw_duplicates),
    route(f"{P}gold/", "gold", GET=data.list_gold, POST=data.set_gold),
    route(f"{P}gold/<int:item_id>/", "gold-item", DELETE=data.remove_gold),
    route(f"{P}imports/", "project-imports", GET=data_imports.list_imports, POST=data_imports.start_import),
    route("imports/", "imports", POST=data_imports.new_project),
    route(IMPORT, "import", GET=data_imports.read_import, DELETE=data_imports.stop_import),
    route(f"{IMPORT}choices/", "import-choices", POST=data_imports.choices),
    route(f"{IMPORT}problems/", "import-problems", GET=data_imports.problems),
    route(f"{P}payouts/", "payouts", GET=data_payouts.list_payouts, POST=data_payouts.record_payout),
    route(f"{P}payouts/due/", "payouts-due", GET=data_payouts.due),
    route(f"{PAYOUT}/", "payout", GET=data_payouts.read_payout, DELETE=data_payouts.undo_payout),
    route(f"{PAYOUT}.<slug:ending>", "payout-file", GET=data_downloads.payout_file),
    route(f"{P}<slug:name>.<slug:ending>", "download", GET=data_downloads.project_file),
]
