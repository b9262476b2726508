# The GPU figures that the derived floor uses. We measured none of them ourselves.
# A GPU that is not listed still gets a floor across nodes, from its NICs alone.
#
#   models            patterns for the GPU's name as CUDA or HIP reports it; the first entry that matches is used
#   nvlink-gbs        the maker's one-way NVLink rate; without it, the GPU's PCIe link is the limit
#   link              the name of that link in reports, if it is not NVLink
#   pxn               false if the GPUs' library has PXN off by default
#   ring              the busbw of Ring over NVLink, as GB/s or the name of a figure in published.yaml.
#                     The default is 0.75 x nvlink-gbs
#   domain            the busbw within one NVLink domain, written like `ring`: of all-reduce (`figure`), and of other
#                     collectives by name (`collectives`). `gpus` is the fewest GPUs that a job needs for them to apply
#   per-node          the GPUs in one node, for `analyze`. The default is 8
#   nic-gbps-per-gpu  a cap on the network rate per GPU, by fabric, for platforms whose NICs share bandwidth
version: 1
gpus:
  - name: a GPU on PCIe
    models: ["*PCIe*", "* NVL", "* L2", "* L20", "* L4", "* L40*", "* A2", "* A10", "* A10G", "* A16", "* A30", "* A40",
             "* T4", "* T4G", "*RTX*", "*GeForce*"]
  - name: GB300
    models: ["*GB300*"]
    nvlink-gbs: 900
    ring: gb300-one-node
    domain:
      figure: gb300-nvls-2
      collectives: {all_gather: gb300-nvlink-all-gather, alltoall: gb300-nvlink-alltoall}
      gpus: 8
    per-node: 4
  - name: GB200
    models: ["*GB200*"]
    nvlink-gbs: 900
    domain:
      figure: gb200-nvl72
      collectives: {all_gather: gb200-nvlink-all-gather, alltoall: gb200-nvlink-alltoall}
      gpus: 8
    per-node: 4
    nic-gbps-per-gpu: {efa: 400}
  - name: B200 or B300
    models: ["*B200*", "*B300*"]
    nvlink-gbs: 900
    ring: b300-one-node-ring
    domain: {figure: b300-one-node-ring, gpus: 8}
  - name: H100 or H200
    models: ["* H100*", "* H200*"]
    nvlink-gbs: 450
    ring: h100-one-node-ring
    domain:
      figure: h100-one-node
      collectives:
        all_gather: h100-one-node-all-gather
        reduce_scatter: h100-one-node-reduce-scatter
        alltoall: h100-one-node-alltoall
        sendrecv: h100-one-node-sendrecv
      gpus: 8
  - name: H20
    models: ["* H20", "* H20-*"]
    nvlink-gbs: 450
  - name: H800 or A800
    models: ["* H800*", "* A800*"]
    nvlink-gbs: 200
  - name: A100
    models: ["* A100*", "A100*"]
    nvlink-gbs: 300
    ring: a100-one-node
    domain: {figure: a100-one-node, gpus: 8}
  # Seven links of 64 GB/s. No one-node figure under Ring was found, so `ring` is what two nodes reach.
  - name: MI300X or MI325X
    models: ["*MI300X*", "*MI325X*"]
    link: XGMI
    nvlink-gbs: 448
    pxn: false
    ring: mi300x-roce-2
    domain: {figure: mi300x-one-node-mark, gpus: 8}
  # Seven links of 76.8 GB/s.
  - name: MI350X or MI355X
    models: ["*MI350X*", "*MI355X*"]
    link: XGMI
    nvlink-gbs: 538
    pxn: false
    ring: mi355x-two-node-mark
    domain: {figure: mi300x-one-node-mark, gpus: 8}

# The fraction of a GPU's PCIe rate that an all-reduce reaches on nodes without NVLink. It is lower when several GPUs of
# a node take part, because they share the links to the CPUs and may copy through host memory. Each fraction is just
# under the lowest healthy figure in published.yaml: a100-pcie-2 for one GPU, and rtx3090-4 for several.
pcie: {one-gpu: 0.45, several-gpus: 0.15}
