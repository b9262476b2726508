# Proves that efa carries the traffic between hosts, against the floor derived from the nodes' own NICs.
criteria:
  fabric: efa
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
fabricgate:
  version: 1
