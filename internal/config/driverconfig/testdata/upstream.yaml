ShortName: acme
StorageClass:
  FromFile: class.yaml
SnapshotClass:
  FromName: true
DriverInfo:
  Name: csi.example.com
  SupportedSizeRange:
    Min: 1Gi
    Max: 16Ti
  SupportedFsType:
    ext4: {}
  RequiredMountOption:
    noatime: {}
  RequiredAccessModes: [ReadWriteMany]
  Capabilities:
    persistence: true
    block: true
    controllerExpansion: true
    nodeExpansion: true
