{{- if .SnapshotterImage -}}
# With no schema, so that every version accepts them. Older sidecars wait until they can list the beta versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshotclasses.groupsnapshot.storage.k8s.io
{{- template "common"}}
  scope: Cluster
  names: {kind: VolumeGroupSnapshotClass, plural: volumegroupsnapshotclasses}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshotcontents.groupsnapshot.storage.k8s.io
{{- template "common"}}
  scope: Cluster
  names: {kind: VolumeGroupSnapshotContent, plural: volumegroupsnapshotcontents}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshots.groupsnapshot.storage.k8s.io
{{- template "common"}}
  scope: Namespaced
  names: {kind: VolumeGroupSnapshot, plural: volumegroupsnapshots}
{{- end}}
{{- define "common"}}
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
  annotations:
    api-approved.kubernetes.io: unapproved, a reduced schema for test clusters
spec:
  group: groupsnapshot.storage.k8s.io
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta2, served: true, storage: false, subresources: {status: {}}, schema: *any}
    - {name: v1beta1, served: true, storage: false, subresources: {status: {}}, schema: *any}
{{- end}}
