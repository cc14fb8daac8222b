#!/usr/bin/env bash
# Installs, on Debian or Ubuntu and as root, the programs without which some of claimcheck's own tests skip.
set -euo pipefail

packages=(xfsprogs e2fsprogs cryptsetup-bin qemu-system-common fuse3 nfs-ganesha nfs-ganesha-vfs iproute2 jq)
command -v chromium >/dev/null || command -v google-chrome >/dev/null || packages+=(chromium fonts-dejavu-core)
command -v npm >/dev/null || packages+=(npm)

if [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed)" != ${#packages[@]} ]; then
	echo "setup: installing ${packages[*]}" >&2
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
fi

# The report page's accessibility is tested with axe-core.
axe=$(cd "$(dirname "$0")/.." && pwd)/bin/tools/axe
if ! grep -qs '"version": "4.14.1"' "$axe/node_modules/axe-core/package.json"; then
	npm install --silent --prefix "$axe" --no-audit --no-fund --no-update-notifier --ignore-scripts axe-core@4.14.1
fi
