#!/usr/bin/env bash
# Builds the release archives: dist.sh VERSION LDFLAGS OS-ARCH...
set -euo pipefail

version=$1 ldflags=$2
shift 2
rm -rf dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir dist

build() { GOOS=$1 GOARCH=$2 go build -ldflags "$ldflags" -o "$3" ./cmd/claimcheck; }

for platform; do
	os=${platform%-*} arch=${platform#*-}
	folder=$stage/$platform
	build "$os" "$arch" "$folder/claimcheck"
	# The nodes run claimcheck too, and they are Linux whatever the host is.
	[ "$os" = linux ] || build linux "$arch" "$folder/claimcheck-linux-$arch"
	cp LICENSE README.md "$folder"
	(cd "$folder" && tar -czf - -- *) >"dist/claimcheck-${version:-dev}-$platform.tar.gz"
done
(cd dist && shasum -a 256 -- *.tar.gz >SHA256SUMS && cat SHA256SUMS)
