#!/bin/sh
# Checks the lab's Python code with Ruff.
set -eu
cd "$(dirname "$0")"
venv=../build/python-lint
[ -x "$venv/bin/pip" ] || python3.11 -m venv "$venv"
"$venv/bin/pip" install --quiet ruff==0.17.5
"$venv/bin/ruff" check --no-cache .
"$venv/bin/ruff" format --no-cache --check app
