"""A FastAPI service that asks a language model about orders."""

import os

from fastapi import FastAPI, HTTPException
from openai import OpenAI, RateLimitError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from truth import count_retry

HTTP_IS_TRACED = "httpx2" not in os.getenv("OTEL_PYTHON_DISABLED_INSTRUMENTATIONS", "")

app = FastAPI()
connection = {"base_url": f"{os.environ['PROVIDERS_URL']}/v1", "api_key": "not-a-key"}
retrying_client = OpenAI(**connection, on_retry=lambda _: count_retry("model", hidden=not HTTP_IS_TRACED))
single_try_client = OpenAI(**connection, max_retries=0)


def ask_model(client: OpenAI, prompt: str) -> dict:
    completion = client.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": prompt}])
    return {"text": completion.choices[0].message.content}


@retry(
    retry=retry_if_exception_type(RateLimitError),
    stop=stop_after_attempt(3),
    wait=wait_fixed(0.3),
    before_sleep=lambda _: count_retry("model"),
    reraise=True,
)
def summarize(order_id: int) -> dict:
    return ask_model(single_try_client, f"Summarize order {order_id}")


@app.post("/orders/{order_id}/questions")
def answer_question(order_id: int) -> dict:
    return ask_model(retrying_client, f"Say what happened to order {order_id}")


@app.get("/orders/{order_id}/summary")
def get_summary(order_id: int) -> dict:
    try:
        return summarize(order_id)
    except RateLimitError as error:
        raise HTTPException(503, "The model is busy.") from error
