from gunicorn.workers.base import Worker

from truth import report_ready

threads = 32


def post_worker_init(_: Worker) -> None:
    report_ready()
