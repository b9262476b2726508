# A pod whose job starts only if the NICs that it was given are healthy. Copy the init container into your own pods.
# See docs/guides/monitoring.md.
apiVersion: v1
kind: Pod
metadata:
  name: fabricgate-preflight-example
spec:
  restartPolicy: Never
  initContainers:
    - name: fabricgate-preflight
      image: localhost/fabricgate:0.1.0
      args: [preflight, --as, init]
      # `kubectl describe pod` then shows the fault.
      terminationMessagePolicy: FallbackToLogsOnError
      # It must get the same devices and limits as the job, because those are what it checks.
      resources: &devices
        limits: {nvidia.com/gpu: 8, rdma/hca_shared_devices_a: 1}
      securityContext: &privileges
        runAsUser: 0
        capabilities: {add: [IPC_LOCK]}
  containers:
    - name: job
      image: example.com/your/job
      resources: *devices
      securityContext: *privileges
