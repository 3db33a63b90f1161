from tests.support.running import RunningSite
from tests.support.servers import new_database

SCRIPT = """
from django.db import connection, transaction
from crowdsite.common.db import query
from crowdsite.consensus.scheduling import start_due_runs
from tests.support.making import join, make_project, refit, work

def rows_read():
    counts = "seq_tup_read + idx_tup_fetch"
    return query(f"SELECT {counts} FROM pg_stat_xact_user_tables WHERE relname = 'projects_item'")[0][0]

def measure(action):
    with transaction.atomic():
        before = rows_read()
        action()
        print(rows_read() - before)

old = make_project(items=5000)
work(join(old), old, limit=3)
refit(old)
query("ANALYZE")
measure(start_due_runs)
new = make_project(items=1000)
worker = join(new)
measure(lambda: work(worker, new, limit=3))
"""


def test_postgresql_reads_few_items_though_a_project_is_new_to_its_statistics(
    tmp_path, postgres, pytestconfig
):
    settings = {"DATABASE_URL": new_database(postgres.url), "PYTHONPATH": str(pytestconfig.rootpath)}
    site = RunningSite(tmp_path, environment=settings)
    site.command("migrate", "--skip-checks")
    idle, answering = map(int, site.python(SCRIPT).split())
    assert idle < 10
    assert 3 < answering < 500


STEPS = """
from django.db import connection
from crowdsite.consensus.scheduling import start_due_runs
from tests.support.making import join, make_project, refit, work

project = make_project(items=5000)
work(join(project), project, limit=3)
refit(project)
steps = []
connection.connection.set_progress_handler(lambda: steps.append(1), 100)
start_due_runs()
print(100 * len(steps))
"""


def test_sqlite_does_not_walk_through_the_items_of_an_idle_project(tmp_path, pytestconfig):
    site = RunningSite(tmp_path, environment={"DATABASE_URL": "", "PYTHONPATH": str(pytestconfig.rootpath)})
    site.command("migrate", "--skip-checks")
    assert int(site.python(STEPS)) < 5000
