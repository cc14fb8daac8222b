apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: claimcheck-node
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: claimcheck-node
  template:
    metadata:
      labels:
        app.kubernetes.io/name: claimcheck-node
        app.kubernetes.io/part-of: claimcheck-driver
    spec:
      serviceAccountName: claimcheck-node
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 2
      tolerations:
        - operator: Exists
      containers:
        - name: driver
          image: {{printf "%q" .Image}}
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/claimcheck, agent, driver, node]
          args:
            - --socket=/csi/csi.sock
            - --node=$(NODE_NAME)
            {{- range .Flags}}
            - {{printf "%q" .}}
            {{- end}}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - &noWatchList {name: KUBE_FEATURE_WatchListClient, value: "false"}
          securityContext:
            privileged: true
          volumeMounts:
            - &socket {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: store, mountPath: /claimcheck/store}
        - name: registrar
          image: {{printf "%q" .RegistrarImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/reference.csi.claimcheck.io/csi.sock
            # It exits when the driver is slow to answer, as on a busy machine.
            - --timeout=30s
          env: [*noWatchList]
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts: &registrarMounts
            - *socket
            - {name: registration, mountPath: /registration}
        {{- range .Aliases}}
        - name: registrar-{{.Short}}
          image: {{printf "%q" $.RegistrarImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/{{.Name}}.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/reference.csi.claimcheck.io/{{.Name}}.sock
            - --timeout=30s
          env: [*noWatchList]
          securityContext: *unprivileged
          volumeMounts: *registrarMounts
        {{- end}}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/reference.csi.claimcheck.io, type: DirectoryOrCreate}
        - name: registration
          hostPath: {path: /var/lib/kubelet/plugins_registry, type: DirectoryOrCreate}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet, type: Directory}
        - name: store
          hostPath: {path: /claimcheck/store, type: Directory}
