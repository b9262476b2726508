# Runs on any machine: it tests whichever network is detected, from host memory, so it needs no GPU.
criteria:
  fabric: auto
validation:
  performance:
    checks: [host-all-reduce-bw]
fabricgate:
  version: 1
