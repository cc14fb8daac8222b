# The kind cluster that every profile starts from. claimcheck adds the name,
# the node image, the volume store and what the profile changes.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  apiServerAddress: 127.0.0.1
  # Both image sources get the same static pod network instead.
  disableDefaultCNI: true
  podSubnet: 10.244.0.0/16
  serviceSubnet: 10.96.0.0/16
nodes:
  - role: control-plane
    labels:
      topology.kubernetes.io/zone: zone-a
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration:
          taints: []
  - role: worker
    labels:
      topology.kubernetes.io/zone: zone-b
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    etcd:
      local:
        # A tmpfs: the cluster is disposable, and volumes compete for the disk.
        dataDir: /tmp/etcd
    controllerManager:
      extraArgs:
        # Each node's subnet is static. The allocator would hold up every other controller for 10 s.
        allocate-node-cidrs: "false"
  - |
    kind: KubeletConfiguration
    # Specs assert on events, which the default limit of 5 a second drops.
    eventRecordQPS: 1000
    eventBurst: 1000
