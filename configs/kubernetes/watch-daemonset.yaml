# Watches the links of every GPU node, and leaves the metrics for node_exporter. See docs/guides/monitoring.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: fabricgate-watch
  labels: {app.kubernetes.io/name: fabricgate-watch}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: fabricgate-watch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fabricgate-watch}
    spec:
      nodeSelector: {nvidia.com/gpu.present: "true"}
      tolerations: [{operator: Exists}]
      # The NICs' interfaces are in the host's network namespace.
      hostNetwork: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: watch
          image: localhost/fabricgate:0.1.0
          args: [watch, --every, 1m, --hold, 15m, --state, /state/watch.json,
                 --textfile, /textfile/fabricgate-watch.prom]
          # Only the kernel's log and mstlink need `privileged`. Without it, the rest is still watched.
          securityContext: {privileged: true, runAsUser: 0, readOnlyRootFilesystem: true}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: textfile, mountPath: /textfile}
      volumes:
        - {name: state, hostPath: {path: /var/lib/fabricgate, type: DirectoryOrCreate}}
        - {name: textfile, hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}}
