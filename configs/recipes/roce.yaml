# Proves that roce carries the traffic between hosts, against the floor derived from the nodes' own NICs.
criteria:
  fabric: roce
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
fabricgate:
  version: 1
