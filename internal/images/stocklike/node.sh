# Lays a node out as kind's own image build does, where one from packages differs.
# kind's files are in /build/kind, containerd 2 in /build/engine, and the images in /var/images.
echo "$KUBERNETES_VERSION" >/kind/version
cp /build/kind/etc/containerd/config.toml /etc/containerd
rm /usr/local/bin/containerd /usr/bin/containerd* /usr/bin/ctr
mv /build/engine/* /usr/local/bin
rm -r /build
ctr oci spec | jq '.process.rlimits = null | .hooks = {createContainer: [{path: "/kind/bin/mount-product-files.sh"}]}' >/etc/containerd/cri-base.json
dpkg --purge xfsprogs

# Where these binaries have the rbd plugin, it is switched off.
flags=--runtime-cgroups=/system.slice/containerd.service
[ "$HAS_RBD" = false ] || flags="$flags --feature-gates=InTreePluginRBDUnregister=true"
echo "KUBELET_EXTRA_ARGS=$flags" >/etc/default/kubelet

cat >/kind/manifests/default-storage.yaml <<'YAML'
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: rancher.io/local-path
YAML
cat >/kind/manifests/default-cni.yaml <<'YAML'
apiVersion: v1
kind: ServiceAccount
metadata: {name: kindnet, namespace: kube-system}
YAML

# The images stay packed, in the image's own /var.
containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do
	kill -0 $!
	sleep 0.1
done
for archive in /var/images/*.tar; do
	ctr --namespace k8s.io images import --all-platforms --no-unpack --digests "$archive"
done
ctr --namespace k8s.io images tag "$PAUSE_IMAGE" "$(sed -n 's/.*sandbox_image = "\(.*\)"/\1/p' /etc/containerd/config.toml)"
kill $!
wait $! || true
rm -r /var/images /run/containerd
