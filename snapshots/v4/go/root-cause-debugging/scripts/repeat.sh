#!/bin/sh
# Runs a command many times, and reports how often it fails.
# Exits 0 if every run passed, 1 if any failed, and 2 if it could not run the command.
set -u

usage() {
  echo "usage: sh repeat.sh [-x] RUNS COMMAND..." >&2
  echo "  -x stops at the first failure. REPEAT_RUN holds each run's number." >&2
  exit 2
}

stop_early=no
if [ "${1-}" = -x ]; then
  stop_early=yes
  shift
fi
[ $# -ge 2 ] || usage
case $1 in '' | 0* | *[!0-9]* | ??????????*) usage ;; esac
runs=$1
shift

logs=$(mktemp -d "${TMPDIR:-/tmp}/repeat.XXXXXX") || exit 2
trap 'rm -f "$logs/current"; rmdir "$logs" 2>/dev/null' EXIT
trap 'exit 130' INT TERM

run=0 failed=0 first=
while [ "$run" -lt "$runs" ]; do
  run=$((run + 1))
  env REPEAT_RUN="$run" "$@" >"$logs/current" 2>&1 </dev/null
  status=$?
  [ "$status" -eq 0 ] && continue
  # A mistyped command must not pass for a test that always fails.
  if [ "$status" -eq 126 ] || [ "$status" -eq 127 ]; then
    cat "$logs/current" >&2
    echo "cannot run the command (status $status); give each of its words as an argument" >&2
    exit 2
  fi
  failed=$((failed + 1))
  first=${first:-$run}
  mv "$logs/current" "$logs/run-$run.log"
  [ "$stop_early" = yes ] && break
done

echo "$failed of $run runs failed."
if [ "$failed" -eq 0 ]; then
  # The rate at which this many passes in a row would happen one time in twenty.
  LC_ALL=C awk -v n="$run" 'BEGIN {
    printf "A failure rate of up to %.3g%% is still plausible (95%% confidence).\n", 100 * (1 - 0.05 ^ (1 / n))
  }'
  exit 0
fi
printf 'The output of each failure is in %s. Run %s ended:\n' "$logs" "$first"
tail -n 20 "$logs/run-$first.log"
exit 1
