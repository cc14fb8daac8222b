# What differs between Kubernetes versions. Specs ask for features by name and
# never compare version numbers.

# The minors that `claimcheck matrix` runs unless told otherwise.
defaultMatrix: 1.17-1.29
# The minor that `claimcheck run` runs unless told otherwise.
defaultVersion: "1.29"

# stock is kind's node image. packaged is the release that conda-forge has, if any. A row's basis is
# `seen` if the specs have run on its packaged release, and `read` if all that this file says of it
# is from upstream's source and release notes. No stock image has run.
versions:
  - minor: "1.17"
    stock: kindest/node:v1.17.17@sha256:e477ee64df5731aa4ef4deabbafc34e8d9a686b49178f726563598344a3898d5
    packaged: 1.17.5
    basis: seen
  - minor: "1.18"
    stock: kindest/node:v1.18.20@sha256:61c9e1698c1cb19c3b1d8151a9135b379657aee23c59bde4a8d87923fcb43a91
    packaged: 1.18.8
    basis: seen
  - minor: "1.19"
    stock: kindest/node:v1.19.16@sha256:476cb3269232888437b61deca013832fee41f9f074f9bed79f57e4280f7c48b7
    basis: read
  - minor: "1.20"
    stock: kindest/node:v1.20.15@sha256:a32bf55309294120616886b5338f95dd98a2f7231519c7dedcec32ba29699394
    packaged: 1.20.3
    basis: seen
  - minor: "1.21"
    stock: kindest/node:v1.21.14@sha256:8a4e9bb3f415d2bb81629ce33ef9c76ba514c14d707f9797a01e3216376ba093
    packaged: 1.21.2
    basis: seen
  - minor: "1.22"
    stock: kindest/node:v1.22.17@sha256:f5b2e5698c6c9d6d0adc419c0deae21a425c07d81bbf3b6a6834042f25d4fba2
    packaged: 1.22.4
    basis: seen
  - minor: "1.23"
    stock: kindest/node:v1.23.17@sha256:14d0a9a892b943866d7e6be119a06871291c517d279aedb816a4b4bc0ec0a5b3
    packaged: 1.23.6
    basis: seen
  - minor: "1.24"
    stock: kindest/node:v1.24.17@sha256:bad10f9b98d54586cba05a7eaa1b61c6b90bfc4ee174fdc43a7b75ca75c95e51
    packaged: 1.24.3
    basis: seen
  - minor: "1.25"
    stock: kindest/node:v1.25.16@sha256:6110314339b3b44d10da7d27881849a87e092124afab5956f2e10ecdb463b025
    packaged: 1.25.3
    basis: seen
  - minor: "1.26"
    stock: kindest/node:v1.26.15@sha256:c79602a44b4056d7e48dc20f7504350f1e87530fe953428b792def00bc1076dd
    basis: read
  - minor: "1.27"
    stock: kindest/node:v1.27.16@sha256:2d21a61643eafc439905e18705b8186f3296384750a835ad7a005dceb9546d20
    basis: read
  - minor: "1.28"
    stock: kindest/node:v1.28.15@sha256:a7c05c7ae043a0b8c818f5a06188bc2c4098f6cb59ca7d1856df00375d839251
    basis: read
  - minor: "1.29"
    stock: kindest/node:v1.29.14@sha256:8703bd94ee24e51b778d5556ae310c6c0fa67d761fae6379c8e0bb480e6fea29
    packaged: 1.29.4
    basis: seen
  - minor: "1.30"
    stock: kindest/node:v1.30.13@sha256:397209b3d947d154f6641f2d0ce8d473732bd91c87d9575ade99049aa33cd648
    packaged: 1.30.3
    basis: seen
  - minor: "1.31"
    stock: kindest/node:v1.31.14@sha256:6f86cf509dbb42767b6e79debc3f2c32e4ee01386f0489b3b2be24b0a55aac2b
    packaged: 1.31.4
    basis: seen
  - minor: "1.32"
    stock: kindest/node:v1.32.11@sha256:5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8
    packaged: 1.32.3
    basis: seen
  - minor: "1.33"
    stock: kindest/node:v1.33.12@sha256:3f5c8443c620245e4d355cfe09e96a91ead32ceaa569d3f1ca9edf0cb2fe2ff4
    packaged: 1.33.4
    basis: seen
  - minor: "1.34"
    stock: kindest/node:v1.34.11@sha256:44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d
    packaged: 1.34.3
    basis: seen
  - minor: "1.35"
    stock: kindest/node:v1.35.8@sha256:07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0
    basis: read
  # From here kind writes kubeadm's v1beta4, and converts our patches as long as they name no apiVersion.
  - minor: "1.36"
    stock: kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed
    basis: read
  - minor: "1.37"
    stock: kindest/node:v1.37.0@sha256:a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5
    basis: read

# A feature holds from `since` to `until`; either can be left out. From `gatedSince` until
# then, it holds only in a cluster whose profile switches `gate` on. `measured` says what
# clusters have shown of a boundary, and goes into docs/behaviours.md. One that a spec follows
# has a `title` for reports, and an `arrival` or a `removal` for diff: its `meaning` for the
# volumes that exist already and, if the upgrade calls for one, an `action`.
features:
  node-expand-secret:
    title: Secrets for NodeExpandVolume
    arrival:
      meaning: The node-expand secret now reaches the driver, but only for volumes that are provisioned from now on. An existing volume has no reference to the secret and cannot be given one, so if its driver needs the secret, as for LUKS, it still cannot grow.
      action: Do not resize such a volume until you have retained it and made its object anew with the reference, as docs/upgrade.md shows. Before a class names a node-expand secret, make sure that the Secret exists, or resizes of new volumes will wait for it.
    since: "1.27"
    gate: CSINodeExpandSecret
    gatedSince: "1.25"
    measured: Behind its gate on 1.25, and on by default on 1.29. The step at 1.27 is from the release notes.
  node-expand-paths:
    title: The staging path and the capability in NodeExpandVolume
    arrival:
      meaning: Existing volumes are unchanged. Their next resize tells the driver more.
    since: "1.19"
    measured: Absent on 1.18, and present on 1.20. The step at 1.19 is from the release notes.
  block-volume-gate:
    title: Switching block volumes off
    removal:
      meaning: Existing volumes are unchanged. Block claims that the gate kept Pending will bind.
      action: Take BlockVolume=false out of the feature gates, or the component does not start.
    until: "1.17"
    measured: The gate can be switched off on 1.17, and not on 1.18.
  csinode-v1beta1:
    title: CSINode in storage.k8s.io/v1beta1
    removal:
      meaning: Existing volumes are unchanged, but a sidecar that still reads CSINodes as v1beta1 stops working, and with it provisioning or attaching.
      action: Upgrade the sidecars of every CSI driver first.
    until: "1.21"
    measured: Served on 1.21, and not on 1.22.
  gce-migration:
    title: CSI migration of GCE disks
    arrival:
      meaning: Existing gcePersistentDisk volumes keep their objects and data, and are from now on attached and mounted by pd.csi.storage.gke.io.
      action: If you have such volumes, install that driver first, and drain each node before its kubelet is upgraded.
    since: "1.23"
    gate: CSIMigrationGCE
    gatedSince: "1.17"
    measured: Behind its gate from 1.17 to 1.22, and on by default on 1.23. Zones are translated on all.
  ebs-migration:
    title: CSI migration of EBS volumes
    arrival:
      meaning: Existing awsElasticBlockStore volumes keep their objects and data, and are from now on attached and mounted by ebs.csi.aws.com.
      action: If you have such volumes, install that driver first, and drain each node before its kubelet is upgraded.
    since: "1.23"
    gate: CSIMigrationAWS
    gatedSince: "1.17"
    measured: Behind its gate from 1.17 to 1.22, and on by default on 1.23.
  volume-label-admission:
    title: The PersistentVolumeLabel admission plugin
    removal:
      meaning: Existing volumes keep their node affinity. A new one no longer gets any from its zone labels.
      action: Take the plugin out of the API server's --enable-admission-plugins, and give new volumes their node affinity yourself.
    until: "1.30"
    measured: Works on 1.30, and is unknown to the API server on 1.31.
  rbd-plugin:
    title: The in-tree rbd plugin
    removal:
      meaning: Existing rbd volumes can no longer be mounted, resized or deleted. Their data stays in Ceph.
      action: If you have such volumes, move them to a CSI driver first.
    until: "1.30"
    measured: Present on 1.30, and gone on 1.31. By the source, kind's stock images lack it from 1.23.
  # A gate can switch the rbd plugin off, and a build with the tag `providerless` lacks it, as kind's stock images do.
  rbd-plugin-optional:
    since: "1.23"
  gluster-plugin:
    title: The in-tree glusterfs plugin
    removal:
      meaning: Existing glusterfs volumes can no longer be mounted, resized or deleted. Their data stays in Gluster.
      action: If you have such volumes, move them to another kind of storage first.
    until: "1.25"
    measured: Present on 1.25, and gone on 1.29. The step at 1.26 is from the release notes.
  claim-retention:
    title: A StatefulSet's claim retention policy
    arrival:
      meaning: Existing claims stay as long as their StatefulSet has no policy. The field used to be dropped, so a manifest that already says Delete takes effect when it is next applied, and claims then go with a scale-down or with the set.
      action: Search your manifests and charts for persistentVolumeClaimRetentionPolicy, and keep Delete only where the data may go.
    since: "1.27"
    measured: Dropped on 1.25, and honoured on 1.29. The step at 1.27 is from the release notes.
  claim-recreation:
    title: Recreation of a Pending StatefulSet pod's claim
    arrival:
      meaning: Existing volumes are unchanged. A Pending pod whose claim was deleted now starts with a new, empty volume, where it used to wait.
    since: "1.27"
    measured: Absent on 1.25, and present on 1.29. The step at 1.27 is from the release notes.
  newest-default-class:
    title: Several default classes, of which the newest wins
    arrival:
      meaning: Existing claims keep their class. With several default classes, a new claim that names none is no longer refused, and gets the newest.
    since: "1.26"
    measured: Refused on 1.25, and the newest wins on 1.29. The step at 1.26 is from the release notes.
  # The scheduler has it from 1.21, and the provisioner needs its v1 API.
  storage-capacity:
    since: "1.24"
    title: Scheduling by storage capacity
    arrival:
      meaning: Existing volumes are unchanged. A pod whose new claim fits nowhere now waits unscheduled, if its driver publishes its capacity.
  fsgroup-policies:
    since: "1.20"
    title: The fsGroup policies of pods and of CSIDrivers
    arrival:
      meaning: Existing data is unchanged until its next mount. A pod's fsGroupChangePolicy and a CSIDriver's fsGroupPolicy then decide whether its files are given the pod's group.
  generic-ephemeral:
    since: "1.21"
    title: Generic ephemeral volumes
    arrival:
      meaning: Existing volumes are unchanged. A pod can now have a claim that goes with it.
  shared-handles:
    since: "1.24"
    title: Two volume objects with one handle on a node
    arrival:
      meaning: Existing volumes are staged at a path that follows from their handle, and no longer from their name.
  populators:
    since: "1.24"
    measured: Absent on 1.23, and present on 1.24.
    title: Volume populators
    arrival:
      meaning: Existing volumes are unchanged. A new claim with a foreign dataSourceRef now waits for its populator, where it got an empty volume.
  retroactive-default:
    since: "1.26"
    measured: Absent on 1.25, and present on 1.29. The step at 1.26 is from the release notes.
    title: A default class for claims that already wait
    arrival:
      meaning: Bound claims are unchanged. A Pending claim that names no class now gets the default one, and with it a new volume.
  read-write-once-pod:
    since: "1.27"
    title: The access mode ReadWriteOncePod
    arrival:
      meaning: Existing volumes are unchanged. New claims can be kept to one pod.
  phase-time:
    since: "1.29"
    measured: Absent on 1.25, and present on 1.29.
    title: A volume's lastPhaseTransitionTime
    arrival:
      meaning: Existing volumes get the time at their next change of phase.
  # The sidecars enforce it, and do so by default in their releases for this version.
  mode-change-guard:
    since: "1.30"
  foreign-owners:
    since: "1.31"
    title: A StatefulSet's respect for another controller's claims
    arrival:
      meaning: A StatefulSet no longer makes itself an owner of a claim that another controller owns, and takes itself off such claims.
  expansion-recovery:
    since: "1.32"
    title: Recovery from a resize that is too large
    arrival:
      meaning: A claim that is stuck in a resize which the driver refuses can now be given a smaller size.
  # Beta and off from 1.31.
  attributes-classes:
    since: "1.34"
    title: VolumeAttributesClasses
    arrival:
      meaning: Existing volumes are unchanged, and their claims can now be given an attributes class.
  out-of-service:
    since: "1.26"
    measured: Works on 1.29. The step at 1.26 is from the release notes.
    title: The out-of-service taint for dead nodes
    arrival:
      meaning: Existing volumes are unchanged. Tainting a dead node now frees its volumes at once, for pods on other nodes.
  aws-provider:
    until: "1.26"
    title: The in-tree AWS provider
    removal:
      meaning: Existing awsElasticBlockStore volumes keep their objects and data, and only ebs.csi.aws.com can attach them.
      action: If you have such volumes, install that driver first, and take --cloud-provider=aws off every component.
    measured: Present up to 1.25. The step at 1.27 is from the release notes. By the source, kind's stock images lack it.
  openstack-provider:
    until: "1.25"
    title: The in-tree OpenStack provider
    removal:
      meaning: Existing cinder volumes keep their objects and data, and only cinder.csi.openstack.org can attach them.
      action: If you have such volumes, install that driver first, and take --cloud-provider=openstack off every component.
    measured: Present up to 1.25. The step at 1.26 is from the release notes.
  # Before that the kubelet dials the socket that has gone, fails, and keeps the driver: kubernetes/kubernetes#87282.
  plugin-unregistration:
    since: "1.18"
  csidriver-v1:
    since: "1.18"
  field-validation:
    since: "1.25"
  # From then the kubelet refuses to start on cgroup v1.
  cgroup-v1:
    until: "1.34"
  cgroup-v2:
    since: "1.19"
  # kind gives the kubelet the systemd cgroup driver, and containerd has to match.
  systemd-cgroups:
    since: "1.24"
  # After a failed heartbeat, the kubelet may keep using an HTTP/2 connection that it has closed: kubernetes/kubernetes#87615.
  closed-connections:
    until: "1.18"
  # `kubeadm upgrade node` has a preflight phase.
  node-upgrade-checks:
    since: "1.19"
  # kubeadm passes flags that etcd 3.4 may not know.
  recent-etcd:
    since: "1.30"
  # kubeadm's gate PublicKeysECDSA. It comes with 1.19 and is to go with v1beta3, so it is left to the versions that packages can show it on.
  elliptic-keys:
    since: "1.20"
    until: "1.34"
  # The API server sorts requests into queues by default.
  request-fairness:
    since: "1.20"

# A fault is in every release from `since` and before the last of `fixedIn`, apart from the
# listed patches and their successors. Without `fixedIn` it is still open. With `runtime`, the releases are that runtime's,
# and with `ofKubelet` they are the worker's kubelet's.
# The `title` names what works without the fault, and `arrival` is about the fix.
knownIssues:
  static-csi-delete:
    title: Hand-made CSI volumes with the policy Delete are left to their driver
    arrival:
      meaning: Existing data is unchanged. Such a volume now stays Released once its claim has gone, where it was marked Failed.
    reference: https://github.com/kubernetes/kubernetes/pull/125767
    fixedIn: [1.28.12, 1.29.7, 1.30.3]
    measured: Present up to 1.29.4, and absent from 1.30.3. The other two fixes are unmeasured; they are the first releases after the cherry-picks.
  privileged-devices:
    title: Raw devices in privileged containers
    arrival:
      meaning: Existing volumes are unchanged. A privileged container gets its device when it is next started.
    reference: https://github.com/kubernetes/kubernetes/issues/85624
    runtime: containerd
    fixedIn: [1.5.6]
    measured: Absent with containerd 1.6.20. The boundary is unmeasured, since no older containerd was run.
  missing-volume-stats:
    title: The kubelet's volume statistics
    arrival:
      meaning: Existing volumes are unchanged, and their usage is reported again.
    reference: https://github.com/kubernetes/kubernetes/issues/133847
    since: 1.34.0
    fixedIn: [1.34.2]
    measured: Absent on 1.33.4 and 1.34.3. Unmeasured in between.
  recycler-arguments:
    title: Recycling a volume with very many files
    arrival:
      meaning: A volume with the policy Recycle whose many files used to defeat the recycler is now wiped when it is released.
      action: Patch the policy to Retain on any such volume whose data you want to keep.
    reference: https://github.com/kubernetes/kubernetes/pull/117283
    fixedIn: [1.28.0]
    measured: Present up to 1.25.3, and absent from 1.29.4. The step at 1.28 is from the release notes.
  shared-resize-error:
    reference: https://github.com/kubernetes/kubernetes/pull/131495
    since: 1.32.0
    fixedIn: [1.32.5, 1.33.1]
    title: A ReadWriteMany claim grows with no error left on it
    arrival:
      meaning: Existing data is unchanged. A shared claim whose driver has no node expansion no longer gets the condition NodeResizeError when it grows.
    measured: Unmeasured. The fixes are the first releases after the cherry-picks, and the fault needs a driver without node expansion.
  block-staged-again:
    title: One NodeStageVolume for all pods that share a raw device
    arrival:
      meaning: Existing volumes are unchanged. A driver is no longer asked to stage a raw device again for each further pod.
    reference: https://github.com/kubernetes/kubernetes/pull/112403
    fixedIn: [1.23.13, 1.24.7, 1.25.3]
    measured: Present up to 1.24.3, and absent from 1.25.3. The fixes for 1.23 and 1.24 are unconfirmed; they are the releases of the same day.
  stale-ebs-device:
    title: An EBS attach that rides out a stale device name
    arrival:
      meaning: Existing volumes are unchanged. Attaching one no longer fails when EC2 briefly shows its earlier attachment.
    reference: https://github.com/kubernetes/kubernetes/pull/85675
    fixedIn: [1.17.6]
    measured: Present on 1.17.5, and absent from 1.18.8. The fix in 1.17.6 is from the source.
  limit-without-driver:
    title: A node's volume limit holds while its driver is away
    arrival:
      meaning: Existing volumes are unchanged. No pod is placed on a full node while its node plugin restarts.
    reference: https://github.com/kubernetes/kubernetes/issues/126921
    measured: Present from 1.18 to 1.34. The kubelet of 1.17 keeps a driver that has gone, and so its limit.
  skewed-resize-status:
    title: A second resize under a kubelet that is one version behind
    arrival:
      meaning: Existing volumes are unchanged. A claim that already has a stale NodeResizePending in status.allocatedResourceStatuses cannot grow until that is removed.
    reference: https://github.com/kubernetes/kubernetes/issues/131402
    ofKubelet: true
    since: 1.31.0
    fixedIn: [1.31.9]
    measured: Present with the kubelet of 1.31.4 under 1.32.3. The fix in 1.31.9 is unmeasured, and from users' reports.
  moved-staging-path:
    title: Mounted volumes are released after a kubelet is upgraded without a drain
    arrival:
      meaning: Existing volumes are unchanged. Only the upgrade to 1.24 moves their staging path.
    reference: https://github.com/kubernetes/kubernetes/issues/121134
    since: 1.24.0
    fixedIn: [1.25.0]
    measured: Present in the upgrade from 1.23.6 to 1.24.3, and in no other that was run.
  terminating-claim-unmount:
    title: A Terminating claim's volume stays mounted through a kubelet restart
    arrival:
      meaning: A running pod whose claim is Terminating now keeps its volume when the kubelet restarts.
    reference: https://github.com/kubernetes/kubernetes/pull/130335
    fixedIn: [1.30.12, 1.31.8, 1.32.4]
    measured: Present up to 1.32.3, and absent from 1.33.4. The three fixes are unmeasured; they are from the release notes.
  ephemeral-not-grown:
    title: Growing a generic ephemeral volume
    arrival:
      meaning: Existing data is unchanged. The kubelet now grows a pod's own claim, which used to stay at FileSystemResizePending.
    reference: https://github.com/kubernetes/kubernetes/pull/109987
    ofKubelet: true
    since: 1.21.0
    fixedIn: [1.23.8, 1.24.2]
    measured: Present from 1.21.2 to 1.23.6, and absent from 1.24.3. The two fixes are unmeasured; they are the first releases after the cherry-picks.

# The stages of the storage gates of 1.17. Steps on 1.19 and from 1.26 to 1.28 are from upstream's source and notes.
gates:
  AttachVolumeLimit: [{since: "1.17", stage: GA}, {since: "1.21", stage: gone}]
  BlockVolume: [{since: "1.17", stage: beta (on)}, {since: "1.18", stage: GA}, {since: "1.21", stage: gone}]
  CSIBlockVolume: [{since: "1.17", stage: beta (on)}, {since: "1.18", stage: GA}, {since: "1.21", stage: gone}]
  CSIMigration: [{since: "1.17", stage: beta (on)}, {since: "1.25", stage: GA}, {since: "1.27", stage: gone}]
  CSIMigrationAWS: [{since: "1.17", stage: beta (off)}, {since: "1.23", stage: beta (on)}, {since: "1.25", stage: GA}, {since: "1.27", stage: gone}]
  CSIMigrationGCE: [{since: "1.17", stage: beta (off)}, {since: "1.23", stage: beta (on)}, {since: "1.25", stage: GA}, {since: "1.28", stage: gone}]
  CSINodeInfo: [{since: "1.17", stage: GA}, {since: "1.21", stage: gone}]
  VolumePVCDataSource: [{since: "1.17", stage: beta (on)}, {since: "1.18", stage: GA}, {since: "1.21", stage: gone}]
  VolumeSnapshotDataSource: [{since: "1.17", stage: beta (on)}, {since: "1.20", stage: GA}, {since: "1.22", stage: gone}]
  VolumeSubpathEnvExpansion: [{since: "1.17", stage: GA}, {since: "1.19", stage: gone}]
