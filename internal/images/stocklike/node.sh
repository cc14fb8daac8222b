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

# kind pulls these two for one platform, so their indexes name manifests that are not there.
for name in $(ctr --namespace k8s.io images list --quiet | grep -E '/(coredns|pause):'); do
	mkdir /layout
	ctr --namespace k8s.io images export - "$name" | tar -C /layout -xf -
	type=application/vnd.oci.image.index.v1+json
	jq --arg type $type --arg arch "$(dpkg --print-architecture)" '.mediaType = $type | .manifests = [.manifests[0] | del(.annotations) |
		.platform = {os: "linux", architecture: $arch}, (.platform = {os: "linux", architecture: "s390x"} | .digest = "sha256:" + "0" * 64)]' /layout/index.json >/list
	sum=$(sha256sum /list | cut -d' ' -f1)
	jq --arg type $type --arg sum "$sum" --argjson size "$(wc -c </list)" '.manifests[0] += {mediaType: $type, digest: ("sha256:" + $sum), size: $size}' /layout/index.json >/index
	mv /list "/layout/blobs/sha256/$sum"
	mv /index /layout/index.json
	tar -C /layout -cf - . | ctr --namespace k8s.io images import --local --no-unpack -
	rm -r /layout
done
kill $!
wait $! || true
rm -r /var/images /run/containerd
