from crowdsite.celery import app
from crowdsite.transfer.importing.running import run
from crowdsite.transfer.webhooks_events import find_events
from crowdsite.transfer.webhooks_sending import deliver_aside


@app.task
def run_import(import_id: int) -> None:
    run(import_id)


@app.task
def find_webhook_events() -> None:
    find_events()


@app.task
def deliver_webhook(delivery_id: int) -> None:
    deliver_aside(delivery_id)
