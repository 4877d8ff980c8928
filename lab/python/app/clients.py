"""The shop's calls to other services. Each kind of call retries in one of the usual ways."""

import os
import time
from typing import Self

import httpx
import requests
from requests.adapters import HTTPAdapter
from tenacity import AsyncRetrying, retry, retry_if_exception_type, stop_after_attempt, wait_fixed
from urllib3.exceptions import NewConnectionError
from urllib3.util import Retry

from truth import count_retry

TIMEOUT_SECONDS = float(os.getenv("CALL_TIMEOUT_SECONDS", "30"))
PAYMENTS_URL = os.environ["PAYMENTS_URL"]
PROVIDERS_URL = os.environ["PROVIDERS_URL"]
WAREHOUSE_URLS = os.environ["WAREHOUSE_URLS"].split(",")
THREE_TRIES = {"stop": stop_after_attempt(3), "wait": wait_fixed(0.2), "reraise": True}


class CountedRetry(Retry):
    """urllib3 repeats a call inside one client span, so a try has a span only if it reaches a traced service."""

    def increment(self, method: str, url: str, **details: object) -> Self:
        # This raises when no try is left, so the last failure is not counted as a retry.
        remaining = super().increment(method, url, **details)
        if url.startswith("/taxes"):
            count_retry("taxes", hidden=True)
        else:
            count_retry("payments", hidden=isinstance(details.get("error"), NewConnectionError))
        return remaining


retry_policy = CountedRetry(total=2, backoff_factor=0.2, status_forcelist=[429, 502, 503, 504], allowed_methods=None)
session = requests.Session()
session.mount("http://", HTTPAdapter(max_retries=retry_policy))
async_client = httpx.AsyncClient(timeout=TIMEOUT_SECONDS)


def charge(order_id: int, cents: int) -> None:
    body = {"order_id": order_id, "cents": cents}
    session.post(f"{PAYMENTS_URL}/charges", json=body, timeout=TIMEOUT_SECONDS).raise_for_status()


def fetch_tax_percent(product_id: int) -> int:
    response = session.get(f"{PROVIDERS_URL}/taxes/{product_id}", timeout=TIMEOUT_SECONDS)
    response.raise_for_status()
    return response.json()["percent"]


@retry(
    retry=retry_if_exception_type(requests.RequestException),
    before_sleep=lambda _: count_retry("payments"),
    **THREE_TRIES,
)
def refund(order_id: int, cents: int) -> None:
    body = {"order_id": order_id, "cents": cents}
    requests.post(f"{PAYMENTS_URL}/refunds", json=body, timeout=TIMEOUT_SECONDS).raise_for_status()


def wait_for_invoice(order_id: int) -> dict[str, int]:
    url = f"{PAYMENTS_URL}/invoices/{order_id}"
    while (response := requests.get(url, timeout=TIMEOUT_SECONDS)).status_code == 404:
        time.sleep(0.2)
    response.raise_for_status()
    return response.json()


async def fetch_stock(product_id: int) -> dict[str, int]:
    """Each try goes to the next replica."""
    async for attempt in AsyncRetrying(
        retry=retry_if_exception_type(httpx.HTTPError),
        before_sleep=lambda _: count_retry("warehouse"),
        **THREE_TRIES,
    ):
        with attempt:
            replica = WAREHOUSE_URLS[(product_id + attempt.retry_state.attempt_number) % len(WAREHOUSE_URLS)]
            response = await async_client.get(f"{replica}/stock/{product_id}")
            response.raise_for_status()
    return response.json()


async def report_view(product_id: int) -> None:
    await async_client.post(f"{PROVIDERS_URL}/analytics", json={"viewed": product_id})
