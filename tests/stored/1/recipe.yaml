kind: RecipeResult
criteria: {fabric: efa}
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 100"}
fabricgate:
  version: 1
  plugins: {nccl-all-reduce-bw-net: roce}
  image: registry.example.com/nccl:1
  env: {NCCL_IB_TC: 106}
  nics: [mlx5_1]
  sizes: {min: 2K, max: 8K}
  parameters: {link: roce}
  waive-derived-floor: true
  resources:
    - {name: example.com/rdma, count: 3}
  annotations: {k8s.v1.cni.cncf.io/networks: rdma-net}
  host-paths:
    - {path: /etc/nccl, mount: /nccl, writable: true}
