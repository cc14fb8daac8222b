# No spec takes a group snapshot, but a recent csi-snapshotter does nothing until it can list them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshotclasses.groupsnapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for test clusters only"}
spec:
  group: groupsnapshot.storage.k8s.io
  scope: Cluster
  names: {kind: VolumeGroupSnapshotClass, plural: volumegroupsnapshotclasses}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta2, served: true, storage: false, schema: *any}
    - {name: v1beta1, served: true, storage: false, schema: *any}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshotcontents.groupsnapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for test clusters only"}
spec:
  group: groupsnapshot.storage.k8s.io
  scope: Cluster
  names: {kind: VolumeGroupSnapshotContent, plural: volumegroupsnapshotcontents}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta2, served: true, storage: false, schema: *any}
    - {name: v1beta1, served: true, storage: false, schema: *any}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumegroupsnapshots.groupsnapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for test clusters only"}
spec:
  group: groupsnapshot.storage.k8s.io
  scope: Namespaced
  names: {kind: VolumeGroupSnapshot, plural: volumegroupsnapshots}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta2, served: true, storage: false, schema: *any}
    - {name: v1beta1, served: true, storage: false, schema: *any}
