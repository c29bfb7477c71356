apiVersion: v1
kind: ServiceAccount
metadata:
  name: cadence
  namespace: cadence
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cadence
  namespace: cadence-leases
rules:
  # Patching is for the finalizer of a Pod that a debug pool keeps.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, patch, delete]
  # The output of a service that fails goes into the lease's reason.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cadence
  namespace: cadence-leases
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cadence
subjects:
  - kind: ServiceAccount
    name: cadence
    namespace: cadence
