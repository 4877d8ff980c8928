#!/bin/sh
exec "$(dirname "$0")/../go/lint.sh" "$(dirname "$0")/app"
