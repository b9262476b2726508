# Proves that roce carries the traffic between hosts, and that its speed meets the floor derived from the NICs.
criteria:
  fabric: roce
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
fabricgate:
  version: 1
