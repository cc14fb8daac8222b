#!/usr/bin/env bash
# Fails if a program that uses the documented Go packages of the last release would no longer compile.
set -euo pipefail
cd "$(dirname "$0")/.."

released=086427c
module=$(go list -m)
api=$PWD/bin/api-$released
if [ ! -s "$api" ]; then
	if ! git cat-file -e "$released^{commit}" 2>/dev/null; then
		echo "apidiff.sh: this clone lacks the release $released; run git fetch --unshallow" >&2
		exit 2
	fi
	source=$(mktemp -d)
	trap 'rm -rf "$source"' EXIT
	git archive "$released" | tar -x -C "$source"
	tool=$PWD/hack/tool.sh
	(cd "$source" && "$tool" apidiff -m -w "$api.new" "$module")
	mv "$api.new" "$api"
fi

changes=$(hack/tool.sh apidiff -m -incompatible "$api" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
if grep -E "(\./|$module/)(fixtures|suites|driver)\b" <<<"$changes"; then
	echo "apidiff.sh: these changes break programs that were written for $released" >&2
	exit 1
fi
