# Makes a kernel, an initrd and a root disk in /out: Debian with systemd and Docker, as users have it.
# The boot script has been put in /claimcheck.
apt_install "linux-image-cloud-$(dpkg --print-architecture)" tiny-initramfs systemd systemd-sysv dbus udev dmsetup kmod \
	docker.io iptables e2fsprogs

# An ordinary user runs the job.
useradd --create-home --groups docker tester
cat >/etc/systemd/system/claimcheck.service <<'UNIT'
[Unit]
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
ExecStart=/claimcheck/boot
StandardOutput=tty
TTYPath=/dev/console
[Install]
WantedBy=multi-user.target
UNIT
mkdir /etc/systemd/system/docker.service.d /etc/systemd/system/containerd.service.d
printf '[Service]\nTimeoutStartSec=infinity\n' | tee /etc/systemd/system/docker.service.d/patient.conf >/etc/systemd/system/containerd.service.d/patient.conf
printf 'fs.inotify.max_user_instances=1024\nfs.inotify.max_user_watches=524288\n' >/etc/sysctl.d/claimcheck.conf
rm -f /etc/systemd/system/*.wants/*
systemctl enable claimcheck.service
systemctl mask getty.target

mkdir /out /rootfs
mktirfs -o /out/initrd -m no -M no --include-modules=virtio_pci,virtio_blk,ext4 "$(ls /lib/modules)"
cp /boot/vmlinuz-* /out/kernel
tar -C / --one-file-system -cf - --exclude=./out --exclude=./rootfs --exclude='./boot/*' --exclude=./.dockerenv --exclude='./usr/share/doc/*' . | tar -C /rootfs -xf -
echo claimcheck-vm >/rootfs/etc/hostname
echo '127.0.0.1 localhost claimcheck-vm' >/rootfs/etc/hosts
: >/rootfs/etc/resolv.conf
mke2fs -q -t ext4 -O ^has_journal -d /rootfs /out/root "$(($(du -sm /rootfs | cut -f1) + 200))M"
chmod a+r /out/*
