"""The process's pool of PostgreSQL connections."""

import os

from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

pool = ConnectionPool(
    os.environ["DATABASE_URL"],
    min_size=1,
    max_size=4,
    timeout=float(os.getenv("POOL_TIMEOUT_SECONDS", "30")),
    kwargs={"row_factory": dict_row, "options": f"-c statement_timeout={os.getenv('STATEMENT_TIMEOUT', '30s')}"},
    open=True,
)


def run_query(statement: str, *values: object) -> list[DictRow]:
    with pool.connection() as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []
