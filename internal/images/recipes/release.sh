# Copies out of a node image what an upgrade to its version needs.
mkdir -p /out/bin /out/images
cp /kind/version /out
for program in kubeadm kubelet kubectl; do
	cp "$(command -v $program)" /out/bin
done

# A node from packages keeps its images unpacked, so they are made again from their programs.
if [ -d /kind/snapshots ]; then
	mkdir /out/programs
	cp /out/bin/kubeadm /kind/snapshots/*/fs/usr/local/bin/kube-* /kind/snapshots/*/fs/usr/local/bin/coredns /out/programs
	# Up to 1.30, kubeadm does not upgrade without crictl, and asks it only whether the node has an image.
	cat >/out/bin/crictl <<'SCRIPT'
#!/bin/sh
for image; do :; done
ctr --namespace k8s.io images list --quiet | grep -qxF "$image"
SCRIPT
	exit
fi

containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do
	kill -0 $!
	sleep 0.1
done
for program in kube-apiserver kube-controller-manager kube-scheduler kube-proxy coredns pause; do
	ctr --namespace k8s.io images export "/out/images/$program.tar" $(ctr --namespace k8s.io images list --quiet | grep -E "/$program(-[a-z0-9]+)?:")
done
kill $!
wait $! || true
