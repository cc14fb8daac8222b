#!/usr/bin/env bash
# Runs a pinned linter, and first installs it in bin/tools if it is not there: tool.sh NAME [ARGUMENT...]
set -euo pipefail

name=$1
shift
case $name in
golangci-lint) version=2.12.2 package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
actionlint) version=1.7.12 package=github.com/rhysd/actionlint/cmd/actionlint ;;
apidiff) version=0.0.0-20261121134650-e1094eeca1b5 package=golang.org/x/exp/cmd/apidiff ;;
shellcheck) version=0.11.0 package= ;;
*)
	echo "tool.sh: $name is not one of the pinned tools" >&2
	exit 2
	;;
esac

prefix=$(cd "$(dirname "$0")/.." && pwd)/bin/tools/$name-$version
if [ -x "$prefix/bin/$name" ]; then
	:
elif [ "$name" != apidiff ] && command -v micromamba >/dev/null; then
	# A built package takes seconds, where compiling takes minutes. conda-forge has all but apidiff.
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$name=$version" >&2
elif [ -n "$package" ]; then
	GOBIN=$prefix/bin go install "$package@v$version"
elif command -v "$name" >/dev/null; then
	exec "$name" "$@"
else
	echo "tool.sh: install $name $version, or micromamba, which then installs it" >&2
	exit 2
fi
exec "$prefix/bin/$name" "$@"
