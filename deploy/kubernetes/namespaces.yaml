apiVersion: v1
kind: Namespace
metadata:
  name: cadence
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Whoever can create a Pod can read its namespace's Secrets, so keep nothing else here.
apiVersion: v1
kind: Namespace
metadata:
  name: cadence-leases
  labels:
    # Not "restricted", since a worker runs as its image's user, which is often root.
    pod-security.kubernetes.io/enforce: baseline
