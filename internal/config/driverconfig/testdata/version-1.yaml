# Every key of format version 1. Later releases have to read this file as it is.
version: 1
storageClass: fast
capabilities:
  attach: false
  expansion: true
  nodeExpansion: true
  quota: false
  singleNode: true
  inspection: false
sizes:
  min: 4Gi
  max: 1Ti
expandSecret:
  namespace: acme
  name: login
  checkedKey: password
nfs:
  server: nfs.example.com
  path: /exports/scratch
driverPods:
  - namespace: acme
    selector: app=acme-csi
listVolumes: acme volumes list
mountStatus:
  status: example.com/status
  device: example.com/device
  path: example.com/path
workload:
  node: worker-1
  runAsUser: 1000
