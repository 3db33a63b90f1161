from crowdsite.celery import app
from crowdsite.transfer.importing.running import run


@app.task
def run_import(import_id: int) -> None:
    run(import_id)
