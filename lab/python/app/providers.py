"""Stands in for other companies' APIs, so it runs without instrumentation."""

import time

from flask import Flask, request
from flask.typing import ResponseReturnValue

from faults import apply_fault

ANALYTICS_SECONDS = 1.5

app = Flask(__name__)


@app.get("/taxes/<int:product_id>")
def get_tax(product_id: int) -> ResponseReturnValue:
    apply_fault(product_id)
    return {"percent": 20}


@app.post("/mail")
def send_mail() -> ResponseReturnValue:
    apply_fault(request.json["order_id"])
    return {}, 202


@app.post("/analytics")
def record_event() -> ResponseReturnValue:
    time.sleep(ANALYTICS_SECONDS)
    return {}, 202


@app.post("/v1/chat/completions")
def complete_chat() -> ResponseReturnValue:
    order_id = int(request.json["messages"][-1]["content"].split()[-1])
    apply_fault(order_id)
    return {
        "id": f"chatcmpl-{order_id}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.json["model"],
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "It is sent."}}],
        "usage": {"prompt_tokens": 12, "completion_tokens": 4, "total_tokens": 16},
    }
