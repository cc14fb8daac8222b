# Turns Debian into what kind expects of a node, all but Kubernetes itself.
# kind's own entrypoint and units have been put in /build/kind.
apt_install systemd containerd runc containernetworking-plugins iptables iproute2 conntrack \
	ethtool kmod procps nfs-common xfsprogs e2fsprogs jq

cp -r /build/kind/. /
rm -r /build
ln -s /usr/bin/containerd /usr/local/bin/containerd
ln -sf /lib/systemd/systemd /sbin/init
mkdir -p /opt/cni/bin /etc/kubernetes/manifests /kind/manifests
for plugin in ptp host-local loopback; do
	mv "/usr/lib/cni/$plugin" /opt/cni/bin
done
rm -r /usr/lib/cni

# The file that this setting names is made by kind's image build, which does not run here.
sed -i '/base_runtime_spec/d' /etc/containerd/config.toml

# A node is a container: it has no devices to set up, and must not change the host's settings.
for target in multi-user local-fs basic timers; do
	rm -f "/lib/systemd/system/$target.target.wants"/*
done
rm -f /etc/systemd/system/*.wants/* /lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service
systemctl mask systemd-binfmt.service systemd-pstore.service getty-static.service
systemctl enable containerd.service kubelet.service undo-mount-hacks.service
echo ReadKMsg=no >>/etc/systemd/journald.conf
