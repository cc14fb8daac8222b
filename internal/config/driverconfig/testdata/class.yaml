apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: acme
provisioner: csi.example.com
parameters:
  tier: "1"
