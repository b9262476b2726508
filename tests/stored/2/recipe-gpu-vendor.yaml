criteria:
  fabric: infiniband
fabricgate:
  version: 1
  gpu-vendor: amd
  parameters: {sharp: true}
