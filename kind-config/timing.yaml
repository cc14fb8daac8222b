# Patches that shorten waits and change no behaviour. --stock-timing leaves them out.
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        leader-elect: "false"
        pvclaimbinder-sync-period: 2s
        kube-api-qps: "200"
        kube-api-burst: "400"
    scheduler:
      extraArgs:
        leader-elect: "false"
  - |
    kind: KubeletConfiguration
    # An attachable volume is mounted, and detached, only after a status update.
    nodeStatusUpdateFrequency: 1s
    nodeStatusReportFrequency: 1m
    # A static pod whose manifest was moved away, as kubeadm does in an upgrade, is stopped only at this check.
    fileCheckFrequency: 2s
    volumeStatsAggPeriod: 10s
    kubeAPIQPS: 100
    kubeAPIBurst: 200
