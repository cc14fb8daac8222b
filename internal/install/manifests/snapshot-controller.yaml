apiVersion: v1
kind: ServiceAccount
metadata: {name: claimcheck-snapshots, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: claimcheck-snapshots}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots, volumesnapshotcontents], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots/status, volumesnapshotcontents/status], verbs: [update, patch]}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshots, volumegroupsnapshotcontents], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshots/status, volumegroupsnapshotcontents/status], verbs: [update, patch]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: claimcheck-snapshots}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: claimcheck-snapshots}
subjects: [{kind: ServiceAccount, name: claimcheck-snapshots, namespace: kube-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: claimcheck-snapshots, namespace: kube-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: claimcheck-snapshots}
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimcheck-snapshots}
    spec:
      nodeName: "NODE"
      serviceAccountName: claimcheck-snapshots
      tolerations: [{operator: Exists}]
      containers:
        - name: snapshot-controller
          image: "IMAGE"
          imagePullPolicy: IfNotPresent
          args: [--feature-gates=CSIVolumeGroupSnapshot=GROUPS, --retry-crd-interval-max=5m]
          # With it, informers wait for ever on an old API server.
          env: [{name: KUBE_FEATURE_WatchListClient, value: "false"}]
