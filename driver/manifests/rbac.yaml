# Only the controller's pod has access to the API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: claimcheck-controller
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
---
# It has no rights. A new namespace's default account can be seconds late, and pods wait for it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: claimcheck-node
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimcheck-controller
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
rules:
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, patch, delete]
  # The provisioner updates a claim to hand it back to the scheduler. The source of a clone or a
  # snapshot gets a finalizer.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, update]
  - apiGroups: [""]
    # A volume's status is for one seeded fault alone.
    resources: [persistentvolumeclaims/status, persistentvolumes/status]
    verbs: [patch]
  # A class may name a secret in any namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, volumeattributesclasses, csinodes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotclasses]
    verbs: [get, list, watch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots/status, volumesnapshotcontents/status]
    verbs: [update, patch]
  - apiGroups: [groupsnapshot.storage.k8s.io]
    resources: [volumegroupsnapshotclasses, volumegroupsnapshots, volumegroupsnapshotcontents]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [groupsnapshot.storage.k8s.io]
    resources: [volumegroupsnapshots/status, volumegroupsnapshotcontents/status]
    verbs: [update, patch]
  - apiGroups: [storage.k8s.io]
    resources: [csistoragecapacities]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [get, list, watch, update{{if eq .Fault "reattaches-on-upgrade"}}, delete{{end}}]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments/status]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: claimcheck-controller
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: claimcheck-controller
subjects:
  - kind: ServiceAccount
    name: claimcheck-controller
    namespace: claimcheck-system
