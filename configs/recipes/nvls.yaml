# Proves that NVLink carries the traffic between hosts, using the NVLS algorithm, in each NVLink clique.
criteria:
  fabric: nvls
validation:
  performance:
    checks: [nccl-all-reduce-bw-nvls]
fabricgate:
  version: 1
