"""The FastAPI service that users call."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated

import httpx
import requests
from fastapi import BackgroundTasks, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from opentelemetry import trace
from prometheus_client import Counter, make_asgi_app
from psycopg.errors import UniqueViolation
from pydantic import BaseModel
from redis import Redis

import clients
from database import run_query
from faults import apply_fault
from tasks import send_receipt

USUAL_TAX_PERCENT = 20

cache = Redis.from_url(os.environ["REDIS_URL"])
answers = Counter("shop_answers", "The answers that the shop gave.", ["status"])


class Order(BaseModel):
    id: int
    product_id: int
    email: str | None = None


class Customer(BaseModel):
    email: str


async def poll_outbox() -> None:
    while True:
        await asyncio.to_thread(run_query, "SELECT id, event FROM outbox ORDER BY id LIMIT 10")
        await asyncio.sleep(1)


@asynccontextmanager
async def run_poller(_: FastAPI) -> AsyncIterator[None]:
    poller = asyncio.create_task(poll_outbox())
    yield
    poller.cancel()


app = FastAPI(lifespan=run_poller if os.getenv("POLL_OUTBOX") else None)
app.mount("/metrics", make_asgi_app())


@app.middleware("http")
async def count_answer(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await call_next(request)
    answers.labels(response.status_code).inc()
    return response


def load_product(product_id: int) -> dict:
    rows = run_query("SELECT id, name, cents FROM products WHERE id = %s", product_id)
    if not rows:
        raise HTTPException(404, "There is no such product.")
    return rows[0]


@app.get("/healthz")
def check_health() -> dict:
    run_query("SELECT 1")
    cache.ping()
    return {"status": "up"}


@app.get("/products/{product_id}")
def get_product(product_id: int) -> dict:
    key = f"product:{product_id}"
    if cached := cache.get(key):
        return json.loads(cached)
    product = load_product(product_id)
    cache.set(key, json.dumps(product), ex=60)
    return product


@app.get("/products/{product_id}/stock")
async def get_stock(product_id: int) -> dict:
    try:
        return await clients.fetch_stock(product_id)
    except httpx.HTTPError as error:
        raise HTTPException(503, "The stock is not known.") from error


@app.get("/products/{product_id}/tax")
def get_tax(product_id: int) -> dict:
    try:
        return {"percent": clients.fetch_tax_percent(product_id)}
    except requests.RequestException:
        return {"percent": USUAL_TAX_PERCENT, "estimated": True}


@app.post("/products/{product_id}/views", status_code=202)
def record_view(product_id: int, background: BackgroundTasks) -> None:
    background.add_task(clients.report_view, product_id)


@app.post("/customers", status_code=201)
def create_customer(customer: Customer) -> None:
    try:
        run_query("INSERT INTO customers VALUES (%s)", customer.email)
    except UniqueViolation as error:
        raise HTTPException(409, "This address already has an account.") from error


@app.get("/orders")
def list_orders(authorization: Annotated[str | None, Header()] = None) -> list[dict]:
    if not authorization:
        raise HTTPException(401, "Sign in first.")
    orders = run_query("SELECT id, product_id FROM orders ORDER BY id DESC LIMIT 4")
    return [{**order, "product": load_product(order["product_id"])} for order in orders]


@app.post("/orders", status_code=201)
def place_order(order: Order) -> None:
    if os.getenv("TAG_OPERATIONS"):
        deadline = datetime.now(UTC) + timedelta(seconds=30)
        trace.get_current_span().set_attributes({"operation.id": order.id, "operation.deadline": deadline.isoformat()})
    apply_fault(order.id, "/orders")
    clients.charge(order.id, load_product(order.product_id)["cents"])
    run_query("INSERT INTO orders VALUES (%s, %s)", order.id, order.product_id)
    if order.email:
        send_receipt.delay(order.id, order.email)


@app.post("/orders/{order_id}/refund")
def refund_order(order_id: int) -> None:
    try:
        clients.refund(order_id, 500)
    except requests.RequestException as error:
        raise HTTPException(502, "The refund was not confirmed.") from error


@app.get("/orders/{order_id}/invoice")
def get_invoice(order_id: int) -> dict:
    return clients.wait_for_invoice(order_id)


@app.get("/offers")
def stream_offers() -> StreamingResponse:
    async def generate_events() -> AsyncIterator[str]:
        for product_id in range(5):
            yield f"data: {product_id}\n\n"
            await asyncio.sleep(1)

    return StreamingResponse(generate_events(), media_type="text/event-stream")
