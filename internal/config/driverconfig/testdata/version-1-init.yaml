# A driver config for claimcheck: claimcheck run --kubeconfig FILE --driver-config THIS-FILE
# What is left out is worked out from the cluster. What is claimed has to work.
#
# Found in the cluster:
#   class: fast, provisioned by csi.example.com; a claim binds at once
version: 1

# Each spec makes a copy of this class. The class itself is never changed.
storageClass: "fast"

capabilities:
  # The driver attaches volumes to a node, with ControllerPublishVolume.
  attach: false
  # Volumes grow while a pod uses them.
  expansion: true
  # Growth ends with a call to NodeExpandVolume.
  #nodeExpansion: true
  # A filesystem has the size of its volume. False if volumes share one with no quota.
  #quota: true
  # A volume can be used only on the node where it was first used.
  #singleNode: true
  # Claims can have the volume mode Block.
  #block: true
  # Claims can be restored from a snapshot. True by itself if the driver has a snapshot class.
  #snapshots: true
  # A snapshot that is restored into a larger claim has the larger filesystem.
  #largerRestore: true
  # Claims can be cloned from another claim.
  #clones: true
  # Volumes are made where they are asked for. True by itself if the driver's nodes are in two places.
  #topology: true
  # The driver answers NodeGetVolumeStats.
  #volumeStats: true

# The smallest and the largest claim that the driver accepts.
#sizes:
#  min: 1Gi
#  max: 1Ti

# A Secret with what NodeExpandVolume needs. Specs work on copies of it.
# With checkedKey, the driver has to refuse to grow a volume when that key is wrong or missing.
#expandSecret:
#  namespace: my-driver
#  name: expand-credentials
#  checkedKey: password

# An NFSv4.1 export for the reclaim specs. Each works in a new folder, and removes it.
#nfs:
#  server: nfs.example.com
#  path: /exports/scratch

# The pods whose logs are saved when a spec fails.
driverPods:
  - namespace: "acme"
    selector: "app=acme-csi"

# A command that prints the handle or the name of each volume in the backend, to show that deleted
# ones are gone. It runs on this machine, in this file's folder, with KUBECONFIG set.
#listVolumes: my-storage-cli volumes list

# The annotations in which the driver reports a volume's use. The status is "mounted" or empty.
#mountStatus:
#  status: example.com/status
#  device: example.com/device
#  path: example.com/mount-path

#workload:
#  # The one node on which the driver's volumes are used.
#  node: worker-1
#  # The user and group of the specs' pods. 0 is for a driver whose volumes only root can write to.
#  runAsUser: 65532
