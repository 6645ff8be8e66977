#!/bin/sh
# Finds the tests that make VICTIM fail when they run before it, and prints them, one on each line.
# Exits 0 if it found them, 1 if the failure does not follow from the order, and 2 on bad usage.
set -u

if [ $# -lt 3 ] || [ ! -r "$1" ] || [ -d "$1" ]; then
  echo "usage: sh find-polluter.sh LIST VICTIM COMMAND..." >&2
  echo "  LIST is a file with one test on each line, in the order of the failing run." >&2
  echo "  COMMAND must run the tests that it is given in that order, in one process." >&2
  exit 2
fi
list=$1 victim=$2
shift 2

work=$(mktemp -d "${TMPDIR:-/tmp}/polluter.XXXXXX") || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# The list may have been saved on Windows, with a byte order mark and CRLF.
VICTIM=$victim LC_ALL=C awk '
  NR == 1 { sub(/^\357\273\277/, "") }
  { sub(/[ \t\r]+$/, "") }
  $0 "" == ENVIRON["VICTIM"] { exit }
  $0 != ""
' <"$list" >"$work/suspects"
count=$(($(wc -l <"$work/suspects")))
if [ "$count" -eq 0 ]; then
  printf '%s has no test before %s\n' "$list" "$victim" >&2
  exit 2
fi

# A test's name may hold spaces or brackets, so lists split only at line ends and never expand.
newline='
'
IFS=$newline
set -f

# passes TESTS COMMAND...
passes() {
  tests=$1
  shift
  # shellcheck disable=SC2086
  env "$@" $tests >"$work/output" 2>&1 </dev/null
}

first_suspects() {
  awk -v n="$1" 'NR <= n' "$work/suspects"
}

give_up() {
  tail -n 20 "$work/output" >&2
  printf '%s\n' "$1" >&2
  exit 1
}

passes "$victim" "$@" ||
  give_up "The victim fails alone, so no other test is needed. Check the command and the name."
passes "$(first_suspects "$count")" "$@" ||
  give_up "The other tests fail without the victim. Take those that fail out of the list."
passes "$(first_suspects "$count")$newline$victim" "$@" &&
  give_up "The victim passes after all $count tests. Check the order, or measure it with repeat.sh."

# The shortest start of the list that still breaks the victim ends in a test that is needed.
# Keep that test, and search before it until those kept are enough.
needed=
while [ "$count" -gt 0 ]; do
  low=1
  while [ "$low" -lt "$count" ]; do
    middle=$(((low + count) / 2))
    if passes "$(first_suspects "$middle")$newline$needed$victim" "$@"; then
      low=$((middle + 1))
    else
      count=$middle
    fi
  done
  needed=$(sed -n "${count}p" "$work/suspects")$newline$needed
  count=$((count - 1))
  if ! passes "$needed$victim" "$@"; then
    # Leftovers on disk, or plain chance, would otherwise put the blame on an innocent test.
    passes "$victim" "$@" ||
      give_up "The victim now fails alone: it is flaky, or a run left files or rows behind. Reset them in COMMAND."
    passes "$needed" "$@" ||
      give_up "These tests fail without the victim, so they depend on others in the list:$newline$needed"
    printf '%s' "$needed"
    exit 0
  fi
done
give_up "The failure did not repeat, so it is not the order alone. Measure it with repeat.sh."
