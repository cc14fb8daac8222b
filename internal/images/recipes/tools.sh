# Makes four small root file systems in /out. Each has only the programs that
# it needs and their libraries, because every cluster unpacks them on each node.
apt_install busybox-static xfsprogs e2fsprogs cryptsetup-bin qemu-system-common fuse3 \
	nfs-ganesha nfs-ganesha-vfs iptables conntrack netbase
libraries=$(dirname /usr/lib/*/xtables)

start() {
	root=/out/$1
	mkdir -p "$root/etc" "$root/run" "$root/var" "$root/usr/local/bin"
	mkdir -m 1777 "$root/tmp" "$root/var/tmp"
	ln -s /run "$root/var/run"
	ln -s /proc/self/mounts "$root/etc/mtab"
	for dir in bin sbin lib lib64; do
		mkdir -p "$root/usr/$dir"
		ln -s "usr/$dir" "$root/$dir"
	done
	cp /etc/passwd /etc/group "$root/etc"
	cp /bin/busybox "$root/bin"
	for applet in $(busybox --list); do
		[ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"
	done
}

files() {
	for file in "$@" $(ldd "$@" 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u); do
		mkdir -p "$root${file%/*}"
		cp --dereference --remove-destination "$file" "$root$file"
	done
}

programs() {
	for program; do
		rm -f "$root/bin/$program"
		files "$(command -v "$program")"
	done
}

start workload

# Debian's BusyBox has no `find -delete`, and its shell would prefer its own find to this one.
start recycler
programs sh find

start system
programs conntrack iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore
files "$libraries"/xtables/* /etc/protocols

start driver
programs mount umount blkid blockdev losetup fsck cryptsetup qemu-storage-daemon fusermount3 ganesha.nfsd \
	mkfs.xfs xfs_growfs xfs_io xfs_repair fsck.xfs mkfs.ext4 resize2fs dumpe2fs e2fsck fsck.ext4
# Loaded at run time, where ldd does not see it.
files "$libraries"/ganesha/libfsalvfs.so "$libraries"/libgcc_s.so.1 "$libraries"/ossl-modules/legacy.so
files /etc/mke2fs.conf /etc/netconfig /etc/protocols /etc/services

for name in workload recycler system driver; do
	tar -C "/out/$name" -cf "/out/$name.tar" .
	rm -r "/out/${name:?}"
done
