# All that `claimcheck run --kubeconfig` and `claimcheck clean` need. Bind it to whoever runs them:
#
#   kubectl create clusterrolebinding claimcheck --clusterrole claimcheck --serviceaccount NAMESPACE:NAME
#
# Specs make namespaces with random names, so no narrower scope is possible. Creating pods and
# volumes anywhere is as strong as cluster-admin: guard the account accordingly.
# A Secret that is named in expandSecret or --image-pull-secret needs a Role that may get it.
# So do those that the class or the driver's pods name, if the evidence is to have the driver's log.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimcheck
rules:
  # Every run needs these.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumes, persistentvolumeclaims, pods]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [watch]
  - apiGroups: [""]
    resources: [pods/exec, serviceaccounts]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update]
  - apiGroups: [""]
    resources: [events, nodes]
    verbs: [list]
  - apiGroups: ["apps"]
    resources: [statefulsets]
    verbs: [get, list, create, delete]
  - apiGroups: ["storage.k8s.io"]
    resources: [storageclasses]
    verbs: [list, create, delete]
  - apiGroups: ["storage.k8s.io"]
    resources: [csidrivers, csinodes, volumeattachments]
    verbs: [list]
  # For the specs that need capacity, which are otherwise unsupported.
  - apiGroups: ["storage.k8s.io"]
    resources: [csistoragecapacities]
    verbs: [list]
  # For the specs that need clusterRoles, which are otherwise unsupported.
  - apiGroups: ["rbac.authorization.k8s.io"]
    resources: [clusterroles]
    resourceNames: ["system:csi-external-attacher", "system:csi-external-provisioner", "system:persistent-volume-provisioner"]
    verbs: [get]
  # For the specs that need clusterWide, which are otherwise unsupported.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [create]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    resourceNames: ["claimcheck-recycler"]
    verbs: [delete]
  # For the specs that need groupSnapshots, which are otherwise unsupported.
  - apiGroups: ["groupsnapshot.storage.k8s.io"]
    resources: [volumegroupsnapshotclasses, volumegroupsnapshots]
    verbs: [get, list, create, delete]
  - apiGroups: ["groupsnapshot.storage.k8s.io"]
    resources: [volumegroupsnapshotcontents]
    verbs: [list]
  # For the specs that need kubeletMetrics, which are otherwise unsupported.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
  # For the specs that need modification, which are otherwise unsupported.
  - apiGroups: ["storage.k8s.io"]
    resources: [volumeattributesclasses]
    verbs: [get, list, create, delete]
  # For the specs that need priorities, which are otherwise unsupported.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list, create, delete]
  # For the specs that need setScaling, which are otherwise unsupported.
  - apiGroups: ["apps"]
    resources: [statefulsets]
    verbs: [patch]
  # For the specs that need snapshots, which are otherwise unsupported.
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: [volumesnapshotclasses, volumesnapshots, volumesnapshotcontents]
    verbs: [get, list, create, patch, delete]
  # Without this one, waits take a little longer.
  - apiGroups: [""]
    resources: [persistentvolumes, pods]
    verbs: [watch]
  # Before 1.35, for a proxy in front of the API server that passes only WebSockets.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get]
  # In a cluster from `claimcheck cluster up`: its description, and the reference driver's record with its key.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["claimcheck"]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["claimcheck-inspection"]
    verbs: [get]
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["claimcheck-controller:inspect"]
    verbs: [get, create]
