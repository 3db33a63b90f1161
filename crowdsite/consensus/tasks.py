from crowdsite.celery import app
from crowdsite.consensus import refit as refitting
from crowdsite.consensus.models import Run
from crowdsite.consensus.scheduling import start_due_runs


@app.task
def schedule_runs() -> None:
    start_due_runs()


@app.task
def refit(run_id: int) -> None:
    if run := Run.claim(run_id):
        with run.working():
            refitting.refit(run)
