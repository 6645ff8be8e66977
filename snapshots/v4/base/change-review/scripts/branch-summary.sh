#!/bin/sh
# Summarises what the current branch changes since it left BASE, uncommitted work included.
# It changes nothing. Without BASE it uses the remote's default branch, or else main or master.
set -eu

fail() {
  printf '%s\n' "$1" >&2
  exit 2
}

git() {
  command git --no-pager --no-optional-locks -c core.quotePath=false -c diff.autoRefreshIndex=false "$@"
}

is_commit() {
  git rev-parse --quiet --verify "$1^{commit}" >/dev/null
}

# The user's own settings for git diff must not change what is parsed below.
changes() {
  git diff --no-color --no-ext-diff --no-textconv --find-renames --src-prefix=a/ --dst-prefix=b/ "$@" "$fork" --
}

# section TITLE: prints its input under the title, or nothing if there is none.
section() {
  awk -v title="$1" -v most=100 '
    NR == 1 { print "\n" title }
    NR <= most { print "  " $0 }
    END { if (NR > most) print "  ... and " (NR - most) " more" }
  '
}

case $#:${1-} in 0: | 1:[!-]*) ;; *) fail "usage: sh branch-summary.sh [BASE]" ;; esac
top=$(git rev-parse --show-toplevel) || fail "run this inside the repository"
cd "$top"

base=${1-}
for name in origin/HEAD origin/main origin/master main master; do
  if [ -z "$base" ] && is_commit "$name"; then base=$name; fi
done
[ -n "$base" ] || fail "found no main or master branch; give the base: sh branch-summary.sh BASE"
is_commit "$base" || fail "no branch or commit is named $base; fetch it, or check the name"
fork=$(git merge-base "$base" HEAD) ||
  fail "$base and HEAD share no commit; in a shallow clone, run git fetch --unshallow"

echo "Base: $base, $(git rev-list --count "HEAD..$base") ahead of where this branch left it"
echo "Full diff: git diff $(git rev-parse --short "$fork")"
git log --no-color --no-show-signature --reverse --format='%h %s' "$fork..HEAD" | section "Commits"

files=$(changes --numstat | LC_ALL=C awk -F '\t' '
  function kind(path) {
    if (path ~ /(\.lock|\.lockb|-lock\.(json|yaml)|go\.sum|\.snap|\.min\.js|\.pb\.go|_pb2\.py)$/) return "Generated"
    if (path ~ /\/(vendor|dist|generated|__snapshots__)\//) return "Generated"
    if (path ~ /\/(tests?|__tests__|spec|testdata|e2e)\/|\/test_[^\/]*$|[._](test|spec)\.[a-z]+$/) return "Tests"
    if (path ~ /\/(migrations?|migrate|alembic)\//) return "Migrations"
    if (path ~ /\/(package\.json|pyproject\.toml|requirements[^\/]*\.txt|go\.mod|cargo\.toml|gemfile)$/) return "Build"
    if (path ~ /\/(\.github\/workflows\/|\.circleci\/|\.gitlab-ci\.yml|dockerfile|makefile)/) return "Build"
    return path ~ /\.(md|rst|adoc)$/ ? "Docs" : "Source"
  }
  {
    # A rename is shown as "old => new" or "src/{old => new}/a.py", and the new name decides.
    path = "/" tolower($3)
    if (!sub(/[{][^{}]* => /, "", path)) sub(/.* => /, "/", path)
    sub(/[}]/, "", path)
    print kind(path) "\t" ($1 + $2) "\t" ($1 == "-" ? "binary" : "+" $1 " -" $2) "  " $3
  }
' | LC_ALL=C sort -k2,2nr)
for kind in Source Migrations Build Tests Docs Generated; do
  printf '%s\n' "$files" | awk -F '\t' -v kind="$kind" '$1 == kind { print $3 }' | section "$kind"
done
[ -n "$files" ] || printf '\nNo tracked file differs.\n'

changes --name-only --diff-filter=D | section "Deleted"
git status --porcelain --untracked-files=no | section "Not committed, but counted above"
git ls-files --others --exclude-standard | section "Untracked, and not in the diff"

# Only the place and the kind are printed, since the line itself could hold a secret.
changes --unified=0 --inter-hunk-context=0 | LC_ALL=C awk '
  function flag(what) { print file ":" line "  " what }
  /^diff --git / { in_header = 1 }
  in_header && /^\+\+\+ / { file = substr($0, 5); sub(/b\//, "", file); sub(/\t$/, "", file) }
  /^@@ / { in_header = 0; split($3, range, ","); line = range[1] - 1 }
  in_header || !/^\+/ { next }
  { line++ }
  /^\+(<<<<<<<|>>>>>>>) / { flag("conflict marker") }
  /[^A-Za-z](it|test|describe)\.(only|skip)[(.]|mark\.(skip|xfail)|[^A-Za-z]t\.Skip|#\[ignore/ { flag("focused or skipped test") }
  /type: *ignore|noqa|eslint-disable|@ts-(ignore|nocheck|expect-error)|nolint|#!?\[allow\(/ { flag("silenced check") }
  /[^A-Za-z.](breakpoint\(\)|dbg!\(|debugger;)|pdb\.set_trace/ { flag("debugger call") }
' | section "Added lines to look at"
