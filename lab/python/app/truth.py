"""Prints what really happened, in the form that the lab's harness reads."""

import json
import os


def _print_line(line: str) -> None:
    # One write keeps the lines of several threads apart, and avoids Celery's redirection of sys.stdout.
    os.write(1, f"{line}\n".encode())


def report_ready() -> None:
    _print_line("ready")


def print_truth(line: dict[str, object]) -> None:
    _print_line(f"truth {json.dumps(line)}")


def count_retry(callee: str, hidden: bool = False) -> None:
    print_truth({"retry": callee, "hidden": hidden})


def count_run(job: str, job_id: str, ok: bool) -> None:
    print_truth({"job": job, "id": job_id, "ok": ok})
