apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: claimcheck-reference
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
provisioner: reference.csi.claimcheck.io
reclaimPolicy: Delete
volumeBindingMode: Immediate
allowVolumeExpansion: true
