# Shared by the recipes that install Debian packages.
apt_install() {
	printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
	chmod +x /usr/sbin/policy-rc.d
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
		-o Dpkg::Options::=--force-unsafe-io \
		-o Dpkg::Options::=--path-exclude='/usr/share/man/*' \
		-o Dpkg::Options::=--path-exclude='/usr/share/locale/*' "$@"
	rm -rf /var/lib/apt/lists/* /var/cache/apt /var/cache/debconf/*-old
}
