# Decrypts volumes where the kernel has no dm-crypt. Open volumes die with it, so it is no part of
# the node plugin's pod and is never rolled.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: claimcheck-crypt-helper
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
spec:
  updateStrategy:
    type: OnDelete
  selector:
    matchLabels:
      app.kubernetes.io/name: claimcheck-crypt-helper
  template:
    metadata:
      labels:
        app.kubernetes.io/name: claimcheck-crypt-helper
        app.kubernetes.io/part-of: claimcheck-driver
    spec:
      serviceAccountName: claimcheck-node
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 2
      tolerations:
        - operator: Exists
      containers:
        - name: helper
          image: {{printf "%q" .Image}}
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/claimcheck, agent, driver, crypt-helper]
          env:
            - {name: KUBE_FEATURE_WatchListClient, value: "false"}
          securityContext:
            privileged: true
          volumeMounts:
            # No more of the kubelet's directory than this: holding the last mount of a filesystem
            # that it serves, the helper would wait for itself as it exits.
            - {name: exports, mountPath: /var/lib/kubelet/plugins/claimcheck-crypt, mountPropagation: Bidirectional}
            - {name: store, mountPath: /claimcheck/store}
      volumes:
        - name: exports
          hostPath: {path: /var/lib/kubelet/plugins/claimcheck-crypt, type: DirectoryOrCreate}
        - name: store
          hostPath: {path: /claimcheck/store, type: Directory}
