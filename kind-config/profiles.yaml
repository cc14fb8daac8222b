# A profile is one way to set up a cluster. Each profile that a plan uses costs
# a cluster, so a spec leaves `default` only when it has to. On a version that
# lacks the feature in `while`, a profile's specs run in `default`.
- name: default

# `oneZone` puts both nodes into the first one's zone, so that a zonal volume can move between them.
- name: one-zone
  oneZone: true
# `enable` switches each feature's gate on in every component, where it is still off.
- name: node-expand-secret-gate
  enable: [node-expand-secret]

# `standIns` runs the reference driver under the names of GCE PD and AWS EBS too, and takes the
# zone labels off the nodes, so that only the drivers' topology keys tell them apart.
- name: migration
  enable: [gce-migration, ebs-migration]
  standIns: true
  # Of the reference driver under its own name. So few, that a node is soon full.
  volumeLimit: 3

# Never with `standIns`: on meeting a cloud's volume, this plugin builds a real cloud client.
- name: admission
  while: volume-label-admission
  admission: [PersistentVolumeLabel]
  oneNode: true

- name: block-gate-off
  while: block-volume-gate
  controllerManagerGates: [BlockVolume=false]
  oneNode: true

# `controllersOff` are left out of the controller manager. The AWS specs each start one of their own in its place.
- name: aws
  while: aws-provider
  controllersOff: [attachdetach]
  oneNode: true
