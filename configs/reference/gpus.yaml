# What a derived floor needs to know of each GPU. None of these figures is our measurement.
#
#   models            patterns for the name that CUDA gives; the first entry that fits is used
#   nvlink-gbs        the maker's one-way NVLink rate; without it, the GPU's PCIe link is the limit
#   domain            a figure of published.yaml from within one NVLink domain, and the fewest GPUs it is applied to
#   nic-gbps-per-gpu  by fabric, where a platform's NICs share bandwidth, so that their rates do not add up
version: 1
gpus:
  - name: a GPU on PCIe
    models: ["*PCIe*", "*H100 NVL*", "*H200 NVL*", "* L4", "* L40*", "* A10", "* A10G", "*RTX*", "* T4"]
  - name: GB300
    models: ["*GB300*"]
    nvlink-gbs: 900
    domain: {figure: gb300-nvls-2, gpus: 8}
  - name: GB200
    models: ["*GB200*"]
    nvlink-gbs: 900
    domain: {figure: gb200-nvl72, gpus: 8}
    nic-gbps-per-gpu: {efa: 400}
  - name: B200 or B300
    models: ["*B200*", "*B300*"]
    nvlink-gbs: 900
  - name: H100 or H200
    models: ["* H100*", "* H200*"]
    nvlink-gbs: 450
    domain: {figure: h100-one-node, gpus: 8}
  - name: A100
    models: ["* A100*", "A100*"]
    nvlink-gbs: 300
    domain: {figure: a100-one-node, gpus: 8}
