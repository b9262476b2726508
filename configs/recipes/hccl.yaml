# Runs HCCL's all-reduce inside each Ascend server. No floor can be derived, so give --min-busbw or a baseline.
criteria:
  fabric: hccl
validation:
  performance:
    checks: [hccl-all-reduce-bw]
fabricgate:
  version: 1
  # parameters: {link: roce, product: atlas-200t-a2-box16}
