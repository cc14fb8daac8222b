#!/usr/bin/env bash
# Makes sure that a container engine answers. On Debian and Ubuntu it installs
# and starts one. An engine that is already running is never touched.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")

say() { echo "setup: $*" >&2; }
give_up() {
	say "$*"
	exit 2
}
have() { command -v "$1" >/dev/null || [ -x "/usr/sbin/$1" ]; }
engine_answers() { have docker && docker info >/dev/null 2>&1; }
engine_runs() { grep -qsx dockerd /proc/[0-9]*/comm; }
debian_like() { grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release; }

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		give_up "this needs root, and sudo is missing. As root, run: $*"
	fi
}

install_packages() {
	say "installing $*"
	as_root apt-get update -qq >&2
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

root_lacks_capabilities() {
	local held all
	held=$((0x$(sed -n 's/^CapBnd:\s*//p' /proc/self/status)))
	all=$(((1 << ($(cat /proc/sys/kernel/cap_last_cap) + 1)) - 1))
	[ "$held" != "$all" ]
}

start_engine() {
	if [ -d /run/systemd/system ]; then
		say "starting Docker with systemd"
		as_root systemctl start docker
		return
	fi
	local options=() log=/var/log/claimcheck-dockerd.log wrapper=/usr/local/libexec/claimcheck-runc
	if root_lacks_capabilities; then
		say "root lacks some capabilities here; installing $wrapper as the engine's runtime"
		as_root install -D -m 0755 "$here/runc-limited.sh" "$wrapper"
		options=(--add-runtime "limited=$wrapper" --default-runtime limited)
	fi
	say "starting dockerd; it keeps running, and logs to $log"
	# shellcheck disable=SC2016 # the inner shell expands these
	as_root sh -c 'log=$1; shift; PATH=$PATH:/usr/sbin:/sbin setsid -f dockerd "$@" </dev/null >"$log" 2>&1' sh "$log" "${options[@]}"
	for _ in $(seq 120); do
		as_root docker info >/dev/null 2>&1 && return
		sleep 0.5
	done
	give_up "dockerd did not answer within a minute; see $log"
}

# Building images from packages starts from mmdebstrap, which needs uidmap unless it is run by root.
bootstrap_packages=(mmdebstrap debian-archive-keyring uidmap)
can_bootstrap() { have mmdebstrap && have newuidmap; }

if engine_answers; then
	if [ "${CLAIMCHECK_IMAGES:-}" = packages ] && debian_like && ! can_bootstrap; then
		install_packages "${bootstrap_packages[@]}"
	fi
	exit 0
fi

if [ -n "${DOCKER_HOST:-}${DOCKER_CONTEXT:-}" ]; then
	give_up "the engine that DOCKER_HOST or DOCKER_CONTEXT names does not answer. Start it, or unset the variable."
fi
if ! engine_runs; then
	debian_like || give_up "no container engine answers. Install and start Docker (https://docs.docker.com/get-started/get-docker/), then run this again."
	missing=()
	have dockerd || missing+=(docker.io iptables)
	can_bootstrap || missing+=("${bootstrap_packages[@]}")
	[ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
	# Debian 13 ships the client apart from the engine.
	have docker || install_packages docker-cli
	engine_runs || start_engine
fi
engine_answers || give_up "Docker is running, but does not answer $(id -un). Run 'sudo usermod -aG docker $(id -un)', log in again, and see what 'docker info' says."
say "the engine is ready"
