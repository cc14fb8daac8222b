# Any pod can reach the controller's port, so it answers only those who may read this.
apiVersion: v1
kind: Secret
metadata:
  name: claimcheck-inspection
  namespace: claimcheck-system
  labels:
    app.kubernetes.io/part-of: claimcheck-driver
stringData:
  key: {{printf "%q" .InspectionKey}}
