# Proves that efa carries the traffic between hosts, and that its speed meets the floor derived from the NICs.
criteria:
  fabric: efa
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
fabricgate:
  version: 1
