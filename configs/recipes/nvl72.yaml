# GB200 or GB300 NVL72: 2 to 18 whole nodes of one NVLink clique, each with 4 GPUs.
# The constraint is derived, not measured: 0.85 of the 834.57 GB/s published for a GB200 rack, rounded down
# (nvl72 in ../reference/published.yaml). GB300 reaches 841 GB/s on two nodes and about 937 GB/s on a rack.
criteria:
  fabric: nvls
validation:
  performance:
    checks: [nccl-all-reduce-bw-nvls]
    constraints:
      - {name: nccl-all-reduce-bw-nvls, value: ">= 700 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 4, gpu-model: [GB200, GB300]}
