"""A Flask service that charges, refunds and prepares invoices."""

from collections import Counter

from flask import Flask, abort, request
from flask.typing import ResponseReturnValue

from database import run_query
from faults import apply_fault

POLLS_UNTIL_READY = 3

app = Flask(__name__)
invoice_polls: Counter[int] = Counter()


def record_payment(order_id: int, cents: int) -> ResponseReturnValue:
    apply_fault(order_id)
    run_query("INSERT INTO payments VALUES (%s, %s)", order_id, cents)
    return {"cents": cents}, 201


@app.post("/charges")
def create_charge() -> ResponseReturnValue:
    return record_payment(request.json["order_id"], request.json["cents"])


@app.post("/refunds")
def create_refund() -> ResponseReturnValue:
    return record_payment(request.json["order_id"], -request.json["cents"])


@app.get("/invoices/<int:order_id>")
def get_invoice(order_id: int) -> ResponseReturnValue:
    invoice_polls[order_id] += 1
    if invoice_polls[order_id] < POLLS_UNTIL_READY:
        abort(404)
    return {"order_id": order_id}
