"""Makes a Flask handler fail in the way that the scenario wrote to a file. See FaultPlans in services.ts."""

import json
import os
import socket
import time
from collections import Counter
from pathlib import Path

from flask import Response, abort, after_this_request, make_response, request

SLOW_SECONDS = 4

_tries: Counter[tuple[str, int]] = Counter()


def _lose_answer(response: Response) -> Response:
    request.environ["gunicorn.socket"].shutdown(socket.SHUT_RDWR)
    return response


def apply_fault(key: int) -> None:
    plans = json.loads(Path(os.environ["FAULT_FILE"]).read_text())
    plan = plans[key % len(plans)]
    earlier_tries = _tries[request.path, key]
    _tries[request.path, key] += 1
    if earlier_tries >= len(plan):
        return
    match plan[earlier_tries]:
        case "slow":
            time.sleep(SLOW_SECONDS)
        case "lose":
            after_this_request(_lose_answer)
        case 500:
            raise RuntimeError("the ledger is out of balance")
        case status:
            abort(make_response({"error": {"message": "The request was refused."}}, status))
