#!/usr/bin/env bash
# For a disposable Ubuntu runner: installs QEMU, and lets this user have KVM where there is one.
set -euo pipefail

case $(uname -m) in aarch64) qemu='qemu-system-arm' ;; *) qemu='qemu-system-x86' ;; esac
sudo apt-get update -qq
sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$qemu" >/dev/null
[ ! -e /dev/kvm ] || sudo chown "$(id -u)" /dev/kvm
