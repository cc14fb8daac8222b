apiVersion: storage.k8s.io/{{if .LegacyCSIDriver}}v1beta1{{else}}v1{{end}}
kind: CSIDriver
metadata:
  name: reference.csi.claimcheck.io
{{- template "rest" .}}
  # Only by the pod's information can the driver tell an inline volume.
  podInfoOnMount: true
  volumeLifecycleModes: [Persistent, Ephemeral]
{{- if .Capacity}}
  storageCapacity: true
{{- end}}
{{- range .Aliases}}
---
apiVersion: storage.k8s.io/{{if $.LegacyCSIDriver}}v1beta1{{else}}v1{{end}}
kind: CSIDriver
metadata:
  name: {{.Name}}
{{- template "rest" $}}
{{- end}}

{{- define "rest"}}
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
spec:
  attachRequired: true
{{- if not .LegacyCSIDriver}}
  # Versions that lack the field drop it, and apply fsGroup to volumes that name an fsType.
  fsGroupPolicy: File
{{- end}}
{{- end}}
