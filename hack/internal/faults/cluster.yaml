# Faults of the cluster itself. `does` completes the sentence "In this cluster…".
#
# A `mutation` is a MutatingAdmissionPolicy, which stands for a webhook that changes objects, or for a part of
# Kubernetes that gets the same field wrong. `when` and `patch` are CEL. It needs v1.34.
# A `script` runs as root on each node, or with `controlPlane` on that one alone, and `undo` puts things back.

- name: no-claim-protection
  does: claims get no finalizer, as with the admission plugin off
  mutation:
    resource: persistentvolumeclaims
    operations: [CREATE, UPDATE]
    when: has(object.metadata.finalizers)
    patch: '[JSONPatch{op: "remove", path: "/metadata/finalizers"}]'

- name: forgets-binding
  does: a restored claim loses the mark of its completed binding
  mutation:
    resource: persistentvolumeclaims
    when: object.metadata.?annotations["pv.kubernetes.io/bind-completed"].hasValue()
    patch: '[JSONPatch{op: "remove", path: "/metadata/annotations/pv.kubernetes.io~1bind-completed"}]'

- name: frozen-claim-ref
  does: a change to the UID in a volume's claimRef is undone
  mutation:
    resource: persistentvolumes
    operations: [UPDATE]
    when: oldObject.spec.?claimRef.uid.hasValue() && has(object.spec.claimRef)
    patch: '[JSONPatch{op: "add", path: "/spec/claimRef/uid", value: oldObject.spec.claimRef.uid}]'

- name: default-by-name
  does: of several default classes, the last by name wins
  mutation:
    resource: persistentvolumeclaims
    when: object.metadata.name == "classless" && object.spec.?storageClassName.orValue("").endsWith("-a")
    patch: '[JSONPatch{op: "replace", path: "/spec/storageClassName", value: request.namespace + "-z"}]'

- name: raises-sizes
  does: a claim below the smallest size is raised to it, and not refused
  mutation:
    resource: persistentvolumeclaims
    when: string(dyn(object.spec.resources.requests).storage).startsWith("-")
    patch: '[JSONPatch{op: "replace", path: "/spec/resources/requests/storage", value: "1Gi"}]'

- name: caps-set-claims
  does: a StatefulSet's claims are smaller than its template
  mutation:
    resource: persistentvolumeclaims
    when: request.userInfo.username.endsWith(":statefulset-controller")
    patch: '[JSONPatch{op: "replace", path: "/spec/resources/requests/storage", value: "1Gi"}]'

- name: deletes-set-claims
  does: every StatefulSet deletes its claims
  mutation:
    group: apps
    resource: statefulsets
    patch: |
      [JSONPatch{op: "add", path: "/spec/persistentVolumeClaimRetentionPolicy",
        value: Object.spec.persistentVolumeClaimRetentionPolicy{whenDeleted: "Delete", whenScaled: "Delete"}}]

- name: stale-mount-report
  does: a volume that was once reported as mounted stays so
  mutation:
    resource: persistentvolumes
    operations: [UPDATE]
    when: oldObject.metadata.?annotations["reference.csi.claimcheck.io/status"].orValue("") == "mounted"
    patch: '[JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey("reference.csi.claimcheck.io/status"), value: "mounted"}]'

- name: drops-expand-secret
  does: new volumes lose their node-expand secret, as with its gate off in the API server
  mutation:
    resource: persistentvolumes
    when: object.spec.?csi.nodeExpandSecretRef.hasValue()
    patch: '[JSONPatch{op: "remove", path: "/spec/csi/nodeExpandSecretRef"}]'

- name: always-expandable
  does: every class allows expansion, as with the admission plugin off
  mutation:
    group: storage.k8s.io
    resource: storageclasses
    patch: '[JSONPatch{op: "add", path: "/allowVolumeExpansion", value: true}]'

- name: swaps-policies
  does: Retain and Delete are swapped on nfs volumes
  mutation:
    resource: persistentvolumes
    when: has(object.spec.nfs)
    patch: |
      [JSONPatch{op: "replace", path: "/spec/persistentVolumeReclaimPolicy",
        value: object.spec.persistentVolumeReclaimPolicy == "Retain" ? "Delete" : "Retain"}]

- name: idle-recycler
  does: the recycler succeeds and removes nothing
  mutation:
    resource: pods
    when: object.metadata.?name.orValue("").startsWith("recycler-for-")
    patch: '[JSONPatch{op: "replace", path: "/spec/containers/0/args", value: ["-c", "true"]}]'

- name: fails-released
  does: a released CSI volume is marked Failed, as before the fix
  mutation:
    resource: persistentvolumes/status
    operations: [UPDATE]
    when: has(object.spec.csi) && object.status.phase == "Released"
    patch: '[JSONPatch{op: "replace", path: "/status/phase", value: "Failed"}]'

- name: old-provisioner
  does: volumes lack the provisioner's finalizer, as before its v5
  mutation:
    resource: persistentvolumes
    operations: [CREATE, UPDATE]
    when: has(object.metadata.finalizers)
    patch: |
      [JSONPatch{op: "replace", path: "/metadata/finalizers", value: object.metadata.finalizers.filter(f, !f.startsWith("external-provisioner."))}]

- name: impatient-detach
  does: the controller manager sees each detach time out at once
  mutation:
    group: storage.k8s.io
    resource: volumeattachments/status
    operations: [UPDATE]
    when: object.status.attached == true
    patch: '[JSONPatch{op: "add", path: "/status/detachError", value: Object.status.detachError{message: "timed out"}}]'

- name: privileged-without-devices
  does: a privileged container lacks its volumeDevices, as with an old containerd
  mutation:
    resource: pods
    when: object.spec.containers[0].?securityContext.privileged.orValue(false) && has(object.spec.containers[0].volumeDevices)
    patch: '[JSONPatch{op: "add", path: "/spec/containers/0/lifecycle", value: {"postStart": {"exec": {"command": ["rm", "/dev/data"]}}}}]'

- name: old-plugin-folder
  does: sockets under plugins are found by the kubelet, as before v1.17
  mutation:
    resource: pods
    when: object.spec.?volumes[0].hostPath.path.orValue("") == "/var/lib/kubelet/plugins"
    patch: '[JSONPatch{op: "replace", path: "/spec/volumes/0/hostPath/path", value: "/var/lib/kubelet/plugins_registry"}]'

- name: swaps-csi-versions
  does: a plugin's CSI 0.3 is taken for 1.2, and 1.2 for 0.3
  mutation:
    resource: pods
    when: object.spec.containers[0].?command[6].orValue("") in ["0.3.0", "1.2.0"]
    patch: |
      [JSONPatch{op: "replace", path: "/spec/containers/0/command/6", value: object.spec.containers[0].command[6] == "0.3.0" ? "1.2.0" : "0.3.0"}]

- name: uncounted-volumes
  does: a pod's claim is swapped for a folder, and so is in no count of the driver's volumes
  mutation: &privateVolumes
    resource: pods
    when: |
      object.spec.?volumes[0].persistentVolumeClaim.hasValue() || object.spec.?volumes[0].gcePersistentDisk.hasValue() ||
      object.spec.?volumes[0].awsElasticBlockStore.hasValue()
    patch: '[JSONPatch{op: "replace", path: "/spec/volumes/0", value: Object.spec.volumes{name: object.spec.volumes[0].name}}]'

- name: private-volumes
  does: a pod gets a folder of its own in place of its disk
  mutation: *privateVolumes

- name: drops-volume-class
  does: a hand-made volume loses its class, and is counted under none
  mutation:
    resource: persistentvolumes
    when: object.spec.?storageClassName.orValue("").endsWith("-counted")
    patch: '[JSONPatch{op: "remove", path: "/spec/storageClassName"}]'

- name: overwrites-zone
  does: a volume's zone label is overwritten, as the admission plugin did before v1.17
  mutation:
    resource: persistentvolumes
    when: object.metadata.?labels["failure-domain.beta.kubernetes.io/zone"].hasValue()
    patch: '[JSONPatch{op: "replace", path: "/metadata/labels/failure-domain.beta.kubernetes.io~1zone", value: "zone-a"}]'

- name: gluster-redirected
  does: a Gluster class is handed to a CSI driver, where the plugin should be missing
  mutation:
    group: storage.k8s.io
    resource: storageclasses
    when: object.provisioner == "kubernetes.io/glusterfs"
    patch: '[JSONPatch{op: "replace", path: "/provisioner", value: "gluster.claimcheck.invalid"}]'

- name: no-volume-filters
  does: a pod goes to the node that it asks for, as with the scheduler's volume filters off
  mutation:
    resource: pods
    when: |
      !has(object.metadata.ownerReferences) &&
      size(object.spec.?affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.orValue([])) == 1
    patch: |
      [JSONPatch{op: "add", path: "/spec/nodeName",
        value: object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values[0]}]

- name: unexpanded-subpath
  does: a subPathExpr is taken as it is written
  mutation:
    resource: pods
    when: object.spec.containers[0].?volumeMounts[0].subPathExpr.hasValue()
    patch: '[JSONPatch{op: "move", from: "/spec/containers/0/volumeMounts/0/subPathExpr", path: "/spec/containers/0/volumeMounts/0/subPath"}]'

- name: old-roles
  does: a role that v1.17 removed is still there
  controlPlane: true
  script: kubectl create clusterrole system:csi-external-attacher --verb=get --resource=volumeattachments
  undo: kubectl delete clusterrole system:csi-external-attacher

- name: nfs-drops-writes
  does: writes to NFS are acknowledged, and never reach the server's disk
  script: |
    mv /sbin/mount.nfs /sbin/mount.nfs-true
    printf '#!/bin/sh\nexec mount -t tmpfs -o mode=1777 "$1" "$2"\n' >/sbin/mount.nfs
    chmod +x /sbin/mount.nfs
  undo: &restoreMount mv /sbin/mount.nfs-true /sbin/mount.nfs

- name: nfs-wiped-on-mount
  does: an export is emptied whenever it is mounted
  script: |
    mv /sbin/mount.nfs /sbin/mount.nfs-true
    printf '#!/bin/sh\n/sbin/mount.nfs-true "$@" && find "$2" -mindepth 1 -delete\n' >/sbin/mount.nfs
    chmod +x /sbin/mount.nfs
  undo: *restoreMount

- name: wipes-local-volumes
  does: a kubelet that starts clears the local volumes that it finds
  script: |
    cat >/usr/local/bin/wipe-local <<'END'
    cd /var/lib/kubelet/pods
    rm -f ./*/volumes/kubernetes.io~local-volume/*/random.bin
    for device in ./*/volumeDevices/kubernetes.io~local-volume/*; do
      [ ! -b "$device" ] || dd if=/dev/zero of="$device" bs=1M count=1 conv=fsync
    done
    END
    printf '[Service]\nExecStartPre=/bin/sh /usr/local/bin/wipe-local\n' >/etc/systemd/system/kubelet.service.d/wipe-local.conf
    systemctl daemon-reload
  undo: rm /etc/systemd/system/kubelet.service.d/wipe-local.conf; systemctl daemon-reload

- name: kubelet-gate-off
  does: the kubelet alone has CSINodeExpandSecret off
  script: |
    sed -i '/CSINodeExpandSecret/s/true/false/' /var/lib/kubelet/config.yaml
    systemctl restart kubelet
    this_start=_SYSTEMD_INVOCATION_ID=$(systemctl show --property=InvocationID --value kubelet)
    until journalctl "$this_start" | grep 'Register new plugin'; do sleep 0.5; done
  undo: |
    sed -i '/CSINodeExpandSecret/s/false/true/' /var/lib/kubelet/config.yaml
    systemctl restart kubelet

- name: ignores-block-gate
  does: the controller manager binds Block pairs although its gate is off, as before v1.17
  script: |
    sed -i 's/BlockVolume=false/BlockVolume=true/' /etc/kubernetes/manifests/kube-controller-manager.yaml
    until pgrep --full 'BlockVolume=tru[e]$|BlockVolume=tru[e] '; do sleep 0.5; done
  undo: sed -i 's/BlockVolume=true/BlockVolume=false/' /etc/kubernetes/manifests/kube-controller-manager.yaml
