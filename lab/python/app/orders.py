"""A shop that queues orders, and the Celery task that books them. RabbitMQ dead-letters a task that fails twice."""

import os
import time
import uuid

import requests
from celery import Celery, Task
from celery.signals import worker_ready
from flask import Flask, request
from kombu import Exchange, Queue
from psycopg_pool import ConnectionPool

from truth import print_truth, report_ready

DEAD_LETTERING = {
    "x-queue-type": "quorum",
    "x-dead-letter-exchange": "",
    "x-dead-letter-routing-key": "orders.dlq",
    "x-dead-letter-strategy": "at-least-once",
    "x-overflow": "reject-publish",
}

celery = Celery("orders", broker=os.environ["BROKER_URL"])
celery.conf.update(
    broker_transport_options={"confirm_publish": True},
    task_queues=[Queue("orders", Exchange("orders", type="topic"), "orders", queue_arguments=DEAD_LETTERING)],
    task_default_queue="orders",
    task_acks_late=True,
    task_acks_on_failure_or_timeout=False,
    # A publish that is repeated could queue an order twice.
    task_publish_retry=False,
    worker_enable_remote_control=False,
)
app = Flask(__name__)
pool = ConnectionPool(os.environ["DATABASE_URL"], min_size=1, kwargs={"options": "-c statement_timeout=1s"}, open=False)


@worker_ready.connect
def start(**_: object) -> None:
    with celery.connection_for_write() as connection:
        Queue("orders.dlq").declare(channel=connection.default_channel)
    report_ready()


@app.post("/orders")
def queue_order() -> tuple[str, int]:
    handle.delay(request.get_json())
    return "", 202


def get_from_catalog(path: str) -> dict:
    response = requests.get(os.environ["CATALOG_URL"] + path, timeout=1)
    response.raise_for_status()
    return response.json()


def book(order: dict, delivery: str) -> None:
    if order["quantity"] < 1:
        raise ValueError("quantity must be positive")
    quote = get_from_catalog(f"/quotes/{order['id']}")
    cents = quote["price"]["cents"] * order["quantity"]
    pool.open()
    with pool.connection() as connection:
        connection.execute(
            "INSERT INTO bookings (order_id, delivery, cents, note) VALUES (%s, %s, %s, %s)",
            (order["id"], delivery, cents, quote["note"]),
        )
        if not quote["creditApproved"]:
            raise RuntimeError("credit check is pending")
        connection.execute(
            "INSERT INTO stock_moves (order_id, quantity, note) VALUES (%s, %s, %s)",
            (order["id"], order["quantity"], quote["note"]),
        )
    get_from_catalog(f"/shipping-dates/{order['id']}")


@celery.task(bind=True, autoretry_for=(Exception,), max_retries=1, default_retry_delay=0)
def handle(task: Task, order: dict) -> None:
    delivery, ok = str(uuid.uuid4()), False
    redelivered = bool(task.request.delivery_info["redelivered"])
    print_truth({"delivery": delivery, "order": order["id"], "at": time.time() * 1000, "redelivered": redelivered})
    try:
        book(order, delivery)
        ok = True
    finally:
        print_truth({"delivery": delivery, "ok": ok})
