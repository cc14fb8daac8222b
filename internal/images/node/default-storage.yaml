# kind applies this file in every cluster. The stock one installs a default
# storage class, which would answer claims that a spec means to leave unbound.
apiVersion: v1
kind: Namespace
metadata:
  name: claimcheck-system
