#!/bin/sh
# Checks the Go application, or the module in the given folder, with gofmt and go vet.
set -eu
cd "${1:-$(dirname "$0")/app}"

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
  echo "Run gofmt on these files: $unformatted" >&2
  exit 1
fi
# With the same flag as the lab's build, vet can reuse the compiled packages.
go vet -trimpath ./...
