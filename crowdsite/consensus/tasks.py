from crowdsite.celery import app
from crowdsite.consensus import cloning, cluster, deleting
from crowdsite.consensus import refit as refitting
from crowdsite.consensus.models import Cloning, Deletion, Run
from crowdsite.consensus.scheduling import start_due_runs


@app.task
def schedule_runs() -> None:
    start_due_runs()


@app.task
def refit(run_id: int) -> None:
    if run := Run.claim(run_id):
        with run.working():
            refitting.refit(run)


@app.task
def map_shards(run_id: int, prefix: str, number: int) -> None:
    cluster.map_shards(run_id, prefix, number)


@app.task
def copy_items(cloning_id: int) -> None:
    if job := Cloning.claim(cloning_id):
        with job.working():
            cloning.copy_items(job)


@app.task
def purge_project(deletion_id: int) -> None:
    if job := Deletion.claim(deletion_id):
        with job.working():
            deleting.purge(job)
        if job.status != Deletion.Status.DONE:
            deleting.purge_later(job.project_id)
