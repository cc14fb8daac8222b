# Package inspect reaches this through the API server's proxy.
apiVersion: v1
kind: Service
metadata:
  name: claimcheck-controller
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
spec:
  selector:
    app.kubernetes.io/name: claimcheck-controller
  ports:
    - name: inspect
      port: 9810
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimcheck-controller
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
spec:
  # One at a time, since nothing elects a leader.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: claimcheck-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: claimcheck-controller
        app.kubernetes.io/part-of: claimcheck-driver
      annotations:
        # The attacher is in the driver's own container.
        claimcheck.io/tap-containers: driver
    spec:
      serviceAccountName: claimcheck-controller
      {{- with .ControllerNode}}
      nodeName: {{printf "%q" .}}
      {{- end}}
      terminationGracePeriodSeconds: 2
      tolerations:
        - operator: Exists
      containers:
        - name: driver
          image: {{printf "%q" .Image}}
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/claimcheck, agent, driver, controller]
          args:
            - --socket=/csi/csi.sock
            - --csi-address=/csi/csi.sock
            {{- range .Aliases}}
            - --csi-address=/csi/{{.Name}}.sock
            {{- end}}
            - "--inspect-address=:9810"
            {{- range .Flags}}
            - {{printf "%q" .}}
            {{- end}}
          env:
            # With it, informers wait for ever on an old API server.
            - &noWatchList {name: KUBE_FEATURE_WatchListClient, value: "false"}
            - name: INSPECTION_KEY
              valueFrom:
                secretKeyRef: {name: claimcheck-inspection, key: key}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              # The store's directory may belong to the user who made the cluster.
              # A folder volume may have a sticky folder with other users' files.
              add: [DAC_OVERRIDE, FOWNER]
          volumeMounts:
            - &socket {name: socket, mountPath: /csi}
            - {name: store, mountPath: /claimcheck/store}
        - name: provisioner
          image: {{printf "%q" .ProvisionerImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            {{- if .Capacity}}
            - --enable-capacity
            # With no owner, the objects outlast a restart.
            - --capacity-ownerref-level=-1
            {{- if not .StockTiming}}
            - --kube-api-capacity-qps=200
            {{- end}}
            {{- end}}
            {{- template "provisioning" $}}
          env: [*noWatchList, {name: NAMESPACE, value: claimcheck-system}]
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts: [*socket]
        - name: resizer
          image: {{printf "%q" .ResizerImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            # The driver grows volumes that are in use, so the resizer need not watch pods.
            - --handle-volume-inuse-error=false
            {{- template "pace" $}}
          env: [*noWatchList]
          securityContext: *unprivileged
          volumeMounts: [*socket]
        {{- if .SnapshotterImage}}
        - name: snapshotter
          image: {{printf "%q" .SnapshotterImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            - &groups --feature-gates=CSIVolumeGroupSnapshot=true
            {{- template "pace" $}}
          env: [*noWatchList]
          securityContext: *unprivileged
          volumeMounts: [*socket]
        # It needs no socket, but a pod of its own would take longer to start.
        - name: snapshot-controller
          image: {{printf "%q" .SnapshotControllerImage}}
          imagePullPolicy: IfNotPresent
          args:
            - *groups
            # It exits if the CRDs are not served within this time.
            - --retry-crd-interval-max=5m
            {{- template "pace" $}}
          env: [*noWatchList]
          securityContext: *unprivileged
        {{- end}}
        {{- range .Aliases}}
        - name: provisioner-{{.Short}}
          image: {{printf "%q" $.ProvisionerImage}}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/{{.Name}}.sock
            {{- template "provisioning" $}}
          env: [*noWatchList]
          securityContext: *unprivileged
          volumeMounts: [*socket]
        {{- end}}
      volumes:
        - name: socket
          emptyDir: {}
        - name: store
          hostPath: {path: /claimcheck/store, type: Directory}

{{- define "provisioning"}}
            # Old kubelets apply fsGroup only to a volume that names its filesystem.
            - --default-fstype=xfs
            # Specs delay CreateVolume beyond this to provoke a retry.
            - --timeout=10s
            {{- template "pace" $}}
{{- end}}

{{- define "pace"}}
            {{- if not .StockTiming}}
            - --retry-interval-start=200ms
            - --retry-interval-max=2s
            - --kube-api-qps=200
            - --kube-api-burst=400
            {{- end}}
            - --v=2
{{- end}}
