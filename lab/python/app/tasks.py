"""The shop's Celery tasks."""

import os

import requests
from celery import Celery, Task, signals, states
from celery.exceptions import Reject

from truth import count_run, report_ready

app = Celery("tasks", broker=os.environ["REDIS_URL"])
app.conf.beat_schedule = {"expire carts": {"task": "tasks.expire_carts", "schedule": 2.0}}


@app.task(autoretry_for=(requests.RequestException,), max_retries=2, default_retry_delay=1, acks_late=True)
def send_receipt(order_id: int, email: str) -> None:
    response = requests.post(
        f"{os.environ['PROVIDERS_URL']}/mail", json={"order_id": order_id, "to": email}, timeout=30
    )
    if response.status_code == 422:
        raise ValueError("the mail provider does not accept this address")
    if response.status_code == 429:
        raise Reject("the mail provider is busy", requeue=True)
    response.raise_for_status()


@app.task
def expire_carts() -> None:
    # The pool's threads would not survive the worker's fork, so the pool is opened by the first task that needs it.
    from database import run_query

    run_query("DELETE FROM carts WHERE expires_at < now()")


@signals.task_postrun.connect
def count_task_run(task: Task, task_id: str, state: str, **_: object) -> None:
    count_run(task.name, task_id, ok=state == states.SUCCESS)


@signals.worker_ready.connect
@signals.beat_init.connect
def announce_start(**_: object) -> None:
    report_ready()
