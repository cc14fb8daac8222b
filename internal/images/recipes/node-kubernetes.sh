# Finishes a node whose Kubernetes binaries and image archives are in place.
echo "$KUBERNETES_VERSION" >/kind/version
sed -i "s|sandbox_image = .*|sandbox_image = \"$PAUSE_IMAGE\"|; s|SystemdCgroup = .*|SystemdCgroup = $SYSTEMD_CGROUP|" \
	/etc/containerd/config.toml

# Unpacking the images would be half of the work of every boot, so it is done here, once.
# /var is a volume, as in a node, since containerd cannot work on an overlay.
containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do
	kill -0 $!
	sleep 0.1
done
for archive in /var/images/*.tar; do
	ctr --namespace k8s.io images import "$archive"
done
for blob in $(find /var/lib/containerd/io.containerd.content.v1.content/blobs -type f -size +1024k -printf '%f\n'); do
	ctr --namespace k8s.io content delete "sha256:$blob"
done
ctr --namespace k8s.io leases delete --sync "$(ctr --namespace k8s.io leases create)"
kill $!
wait $! || true

# A node starts with a copy of containerd's records, and links to the files, which all nodes then share.
snapshots=io.containerd.snapshotter.v1.overlayfs/snapshots
rm -r /run/containerd
mv "/var/lib/containerd/$snapshots" /kind/snapshots
mkdir "/var/lib/containerd/$snapshots"
ln -s /kind/snapshots/* "/var/lib/containerd/$snapshots"
cp -a /var/lib/containerd /kind/containerd
mkdir -p /etc/systemd/system/containerd.service.d
cat >/etc/systemd/system/containerd.service.d/12-images.conf <<'UNIT'
[Service]
Environment=GOGC=300
ExecStartPre=/bin/cp -a --no-clobber /kind/containerd /var/lib
UNIT
