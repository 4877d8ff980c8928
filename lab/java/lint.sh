#!/bin/sh
# Checks the format of the lab's Java. Pass --replace to fix it instead.
set -eu
cd "$(dirname "$0")"

version=1.28.0
formatter=../build/java-lint/google-java-format-$version-all-deps.jar
[ -f "$formatter" ] || mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
  -Dartifact=com.google.googlejavaformat:google-java-format:$version:jar:all-deps -DoutputDirectory=../build/java-lint

[ $# -gt 0 ] || set -- --dry-run --set-exit-if-changed
find app/src orders/src -name '*.java' -exec java -XX:TieredStopAtLevel=1 -jar "$formatter" "$@" {} +
