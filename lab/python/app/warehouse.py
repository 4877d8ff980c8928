"""A Flask service that knows the stock."""

from flask import Flask
from flask.typing import ResponseReturnValue

from database import run_query
from faults import apply_fault

app = Flask(__name__)


@app.get("/health")
def check_health() -> ResponseReturnValue:
    return {"status": "up"}


@app.get("/stock/<int:product_id>")
def get_stock(product_id: int) -> ResponseReturnValue:
    apply_fault(product_id)
    return run_query("SELECT units FROM stock WHERE product_id = %s", product_id)[0]
