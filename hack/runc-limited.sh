#!/bin/sh
# runc for hosts whose root lacks some capabilities. Docker before 23 asks for
# all of them for a privileged container, and runc then refuses to start it.
# This takes the missing ones out of the request.
set -eu

# In the order of their bits in /proc/PID/status.
names='CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT
SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE
AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ
PERFMON BPF CHECKPOINT_RESTORE'

drop_missing() {
	held=$((0x$(sed -n 's/^CapBnd:\s*//p' /proc/self/status)))
	for name in $names; do
		[ $((held & 1)) = 1 ] || sed -i "s/\"CAP_$name\",//g; s/,\"CAP_$name\"//g" "$1"
		held=$((held >> 1))
	done
}

previous=
for argument; do
	case $previous in
	--bundle) drop_missing "$argument/config.json" ;;
	--process) drop_missing "$argument" ;;
	esac
	previous=$argument
done
exec runc "$@"
