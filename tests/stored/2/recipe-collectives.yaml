validation:
  performance:
    checks: [nccl-all-reduce-bw-net, nccl-alltoall-bw-net, nccl-all-gather-bw-net]
    constraints:
      - {name: nccl-all-reduce-bw-net, value: ">= 340 GB/s"}
      - {name: nccl-alltoall-bw-net, value: ">= 50 GB/s"}
fabricgate:
  plugins: {nccl-all-reduce-bw-net: roce}
