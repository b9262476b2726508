# The permissions that `fabricgate run --launcher kubernetes` and `fabricgate cleanup` need, in a dedicated namespace.
# To grant them to a user instead of the service account, change the subjects of the bindings.
apiVersion: v1
kind: Namespace
metadata:
  name: fabricgate
  labels:
    # RDMA needs IPC_LOCK to pin memory, and only this Pod Security level allows it. The pods are not privileged.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: fabricgate, namespace: fabricgate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fabricgate, namespace: fabricgate}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}  # get is for WebSockets
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [create, list, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
  - {apiGroups: [resource.nvidia.com], resources: [computedomains], verbs: [create, list, delete]}
  # Only to quote a sidecar that failed.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Only for --gang volcano and --gang kai.
  - {apiGroups: [scheduling.volcano.sh, scheduling.run.ai], resources: [podgroups], verbs: [create, list, delete]}
  # Only for OpenShift, where no other built-in constraint allows IPC_LOCK.
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fabricgate, namespace: fabricgate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fabricgate}
subjects: [{kind: ServiceAccount, name: fabricgate, namespace: fabricgate}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fabricgate}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices], verbs: [list]}
  # Optional: the next two rules let fabricgate skip busy nodes. Without them, a busy node fails the run as
  # unschedulable.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fabricgate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fabricgate}
subjects: [{kind: ServiceAccount, name: fabricgate, namespace: fabricgate}]
---
# Only for --drain, which cordons nodes. This role allows any change to a node, so nobody has it until you run:
#   kubectl create clusterrolebinding fabricgate-drain --clusterrole fabricgate-drain --serviceaccount fabricgate:fabricgate
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fabricgate-drain}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
