"""Makes a handler fail in the way that the scenario wrote to a file. See FaultPlans in services.ts."""

import json
import os
import socket
import time
from collections import Counter
from pathlib import Path

from flask import Response, abort, after_this_request, make_response, request

SLOW_SECONDS = float(os.getenv("SLOW_SECONDS", "4"))

_tries: Counter[tuple[str, int]] = Counter()


def _lose_answer(response: Response) -> Response:
    request.environ["gunicorn.socket"].shutdown(socket.SHUT_RDWR)
    return response


def _take_fault(path: str, key: int) -> int | str:
    plans = json.loads(Path(os.environ["FAULT_FILE"]).read_text())
    plan = plans[key % len(plans)]
    earlier_tries = _tries[path, key]
    _tries[path, key] += 1
    return plan[earlier_tries] if earlier_tries < len(plan) else "ok"


def apply_fault(key: int, path: str | None = None) -> None:
    """Outside Flask, give the path. Only the faults "slow" and 500 work there."""
    match _take_fault(path or request.path, key):
        case "ok":
            pass
        case "slow":
            time.sleep(SLOW_SECONDS)
        case "lose":
            after_this_request(_lose_answer)
        case 500:
            raise RuntimeError("the ledger is out of balance")
        case status:
            abort(make_response({"error": {"message": "The request was refused."}}, status))
