#!/usr/bin/env bash
# For a disposable Ubuntu runner: installs QEMU, and lets this user have KVM where there is one.
set -euo pipefail

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

case $(uname -m) in aarch64) qemu='qemu-system-arm' ;; *) qemu='qemu-system-x86' ;; esac
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$qemu" >/dev/null
[ ! -e /dev/kvm ] || [ -w /dev/kvm ] || as_root chown "$(id -u)" /dev/kvm
