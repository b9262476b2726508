# Proves NVLink between hosts, with NVLS, in each NVLink clique.
criteria:
  fabric: nvls
validation:
  performance:
    checks: [nccl-all-reduce-bw-nvls]
fabricgate:
  version: 1
