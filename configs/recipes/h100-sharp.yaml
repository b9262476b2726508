# H100 or H200 on InfiniBand with SHARP: two or more whole nodes, each with 8 GPUs and 3200 Gb/s.
# The run fails unless the switches add up the data. The job needs NVIDIA's NCCL plugin from HPC-X.
# The constraint is derived, not measured: 0.85 of Ring over NVLink (h100-sharp in ../reference/published.yaml).
criteria:
  fabric: infiniband
validation:
  performance:
    checks: [nccl-all-reduce-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 310 GB/s"}
fabricgate:
  version: 1
  expect: {gpus: 8, gpu-model: [H100, H200], network-gbps: 3200}
  parameters: {sharp: true}
