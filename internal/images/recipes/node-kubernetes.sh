# Finishes a node whose Kubernetes binaries and image archives are in place.
echo "$KUBERNETES_VERSION" >/kind/version
sed -i "s|sandbox_image = .*|sandbox_image = \"$PAUSE_IMAGE\"|; s|SystemdCgroup = .*|SystemdCgroup = $SYSTEMD_CGROUP|" \
	/etc/containerd/config.toml

# The kubelet needs the control plane's images at once. The import starts with
# containerd, and the kubelet's own call waits for it.
cat >/kind/import-images <<'SCRIPT'
#!/bin/sh -e
for archive in /kind/images/any/*.tar /kind/images/control-plane/*.tar; do
	case $archive:$(hostname) in */control-plane/*:*-worker) continue ;; esac
	[ -e "$archive" ] || continue
	ctr --namespace k8s.io images import --no-unpack "$archive"
	rm "$archive"
done
SCRIPT
chmod +x /kind/import-images
cat >/etc/systemd/system/import-images.service <<'UNIT'
[Unit]
After=containerd.service
[Service]
ExecStart=/usr/bin/flock /run/import-images /kind/import-images
[Install]
WantedBy=multi-user.target
UNIT
cat >/etc/systemd/system/kubelet.service.d/12-images.conf <<'UNIT'
[Service]
ExecStartPre=/usr/bin/flock /run/import-images /kind/import-images
TimeoutStartSec=infinity
UNIT
systemctl enable import-images.service
