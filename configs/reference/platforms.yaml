# What a healthy node of a common platform has. A node fails if it has less than its entry says.
#
#   matches       patterns for the DMI product name or the node.kubernetes.io/instance-type label. Case is ignored,
#                 and * matches any text
#   fabrics       `nics` and `network-gbps` describe the compute NICs of these fabrics
#   gpus          GPUs in one whole node
#   gpu-model     a pattern for the GPU's name as CUDA reports it
#   nics          compute NIC cards. The ports, planes and functions of one card count once; each EFA device is a card
#   network-gbps  the total one-way rate of a node's compute NICs, not counting storage and management NICs
#
# A figure is omitted if it varies between healthy nodes, or if the sources disagree. The DMI product name is the
# instance type on AWS and the model on a DGX. The entries of Google, Azure and OCI match by the label only.
version: 1
platforms:
  - name: AWS p4d.24xlarge
    matches: [p4d.24xlarge, ml.p4d.24xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*A100*", nics: 4, network-gbps: 400}
    source:
      - https://github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/p4d.24xl-topo.xml
      - https://dustinward.cloud/amazon-ec2-p4d-instances-deep-dive, a copy of AWS's article
  - name: AWS p4de.24xlarge
    matches: [p4de.24xlarge, ml.p4de.24xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*A100*", nics: 4, network-gbps: 400}
    source:
      - https://github.com/aws/aws-ofi-nccl, topology/p4de-24xl-topo.xml
      - https://github.com/awslabs/awsome-distributed-ai, 3.test_cases/megatron/nemo1.0/EKS/README.md
    note: The rate is that of p4d, which has the same four EFA devices.
  - name: AWS p5.48xlarge
    matches: [p5.48xlarge, ml.p5.48xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*H100*", nics: 32, network-gbps: 3200}
    source:
      - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-acc-inst-types.html
      - https://github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/p5.48xl-topo.xml
  - name: AWS p5e.48xlarge
    matches: [p5e.48xlarge, ml.p5e.48xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*H200*", nics: 32, network-gbps: 3200}
    source:
      - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-acc-inst-types.html
      - https://aws.amazon.com/ec2/instance-types/p5/, as quoted by others
  - name: AWS p5en.48xlarge
    matches: [p5en.48xlarge, ml.p5en.48xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*H200*", nics: 16, network-gbps: 3200}
    source:
      - https://aws.amazon.com/ec2/instance-types/p5/, as quoted by others
      - https://github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/p5en.48xl-topo.xml
  - name: AWS p6-b200.48xlarge
    matches: [p6-b200.48xlarge, ml.p6-b200.48xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*B200*", nics: 8, network-gbps: 3200}
    source:
      - https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-acc-inst-types.html
      - https://github.com/ai-dynamo/nixl, test/unit/utils/libfabric/topo/p6-b200.48xl-topo.xml
  - name: AWS p6-b300.48xlarge
    matches: [p6-b300.48xlarge, ml.p6-b300.48xlarge]
    fabrics: [efa]
    expect: {gpus: 8, gpu-model: "*B300*", nics: 16, network-gbps: 6400}
    source: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-acc-inst-types.html
    note: The first of its 17 network cards cannot carry EFA.
  - name: AWS p6e-gb200.36xlarge
    matches: [p6e-gb200.36xlarge, ml.p6e-gb200.36xlarge]
    fabrics: [efa]
    expect: {gpus: 4, gpu-model: "*GB200*", network-gbps: 1600}
    source: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-acc-inst-types.html
    note: Each GPU sends at most 400 Gb/s, so 4 EFA devices and 8 both give the full rate.
  - name: AWS p6e-gb300r.36xlarge
    matches: [p6e-gb300r.36xlarge]
    fabrics: [roce]
    expect: {gpus: 4, gpu-model: "*GB300*", nics: 8, network-gbps: 3200}
    source:
      - https://github.com/NVIDIA/aicr/issues/1410
      - https://github.com/NVIDIA/aicr/issues/1326
    note: It shows each of its 8 ConnectX-8 NICs as one virtual function of 400 Gb/s.

  - name: Google a3-highgpu-8g
    matches: [a3-highgpu-8g]
    fabrics: [tcpx]
    expect: {gpus: 8, gpu-model: "*H100*", nics: 4}
    source:
      - https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
      - https://github.com/GoogleCloudPlatform/cluster-toolkit, modules/compute/gke-node-pool/gpu_direct.tf
  - name: Google a3-megagpu-8g
    matches: [a3-megagpu-8g]
    fabrics: [tcpxo]
    expect: {gpus: 8, gpu-model: "*H100*", nics: 8}
    source:
      - https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
      - https://github.com/GoogleCloudPlatform/cluster-toolkit, modules/compute/gke-node-pool/gpu_direct.tf
  - name: Google a3-ultragpu-8g
    matches: [a3-ultragpu-8g]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*H200*", network-gbps: 3200}
    source: https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
    note: Google's RoCE NICs are virtual functions, which do not show their cards.
  - name: Google a4-highgpu-8g
    matches: [a4-highgpu-8g]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*B200*", network-gbps: 3200}
    source: https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
  - name: Google a4x-highgpu-4g
    matches: [a4x-highgpu-4g]
    fabrics: [roce]
    expect: {gpus: 4, gpu-model: "*GB200*", network-gbps: 1600}
    source: https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
  - name: Google a4x-maxgpu-4g-metal
    matches: [a4x-maxgpu-4g-metal]
    fabrics: [roce]
    expect: {gpus: 4, gpu-model: "*GB300*", nics: 4, network-gbps: 3200}
    source:
      - https://cloud.google.com/compute/docs/gpus/gpu-network-bandwidth
      - https://docs.nvidia.com/aicr/integrator-guide/gke-a-4-x-max-networking.md

  # Sizes without the "r", such as Standard_ND96is_H100_v5, have no InfiniBand.
  - name: Azure ND A100 v4
    matches: [Standard_ND96asr_v4, Standard_ND96amsr_A100_v4]
    fabrics: [infiniband]
    expect: {gpus: 8, gpu-model: "*A100*", nics: 8, network-gbps: 1600}
    source: https://github.com/Azure/azurehpc-health-checks, conf/nd96asr_v4.conf and conf/nd96amsr_a100_v4.conf
  - name: Azure ND H100 v5
    matches: [Standard_ND96isr_H100_v5]
    fabrics: [infiniband]
    expect: {gpus: 8, gpu-model: "*H100*", nics: 8, network-gbps: 3200}
    source:
      - https://github.com/Azure/azurehpc-health-checks, conf/nd96isr_h100_v5.conf
      - https://github.com/Azure/azhpc-images, topology/ndv5-topo.xml
  - name: Azure ND H200 v5
    matches: [Standard_ND96isr_H200_v5]
    fabrics: [infiniband]
    expect: {gpus: 8, gpu-model: "*H200*", nics: 8, network-gbps: 3200}
    source: https://github.com/Azure/azurehpc-health-checks, conf/nd96isr_h200_v5.conf
  - name: Azure ND GB200 v6
    matches: [Standard_ND128isr_NDR_GB200_v6]
    fabrics: [infiniband]
    expect: {gpus: 4, gpu-model: "*GB200*", nics: 4, network-gbps: 1600}
    source:
      - https://github.com/MicrosoftDocs/azure-compute-docs, articles/virtual-machines/sizes/gpu-accelerated/nd-gb200-v6-series.md
      - https://github.com/Azure/azurehpc-health-checks, conf/nd128isr_ndr_gb200_v6.conf
  - name: Azure ND GB300 v6
    matches: [Standard_ND128isr_GB300_v6]
    fabrics: [infiniband]
    expect: {gpus: 4, gpu-model: "*GB300*", nics: 4}
    source:
      - https://github.com/MicrosoftDocs/azure-compute-docs, articles/virtual-machines/sizes/gpu-accelerated/nd-gb300-v6-series.md
      - https://github.com/Azure/azurehpc-health-checks, conf/nd128isr_gb300_v6.conf
    note: These sources give 4 x 800 Gb/s, but Azure's baseline in published.yaml is for 4 x 400.

  - name: OCI BM.GPU4.8 or BM.GPU.A100-v2.8
    matches: [BM.GPU4.8, BM.GPU.A100-v2.8]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*A100*", nics: 8, network-gbps: 1600}
    source:
      - https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
      - https://github.com/oracle-quickstart/oci-hpc-oke, docs/recommended-nccl-rccl-parameters-by-shape.md
    note: Each card has two ports of 100 Gb/s.
  - name: OCI BM.GPU.H100.8
    matches: [BM.GPU.H100.8]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*H100*", nics: 8, network-gbps: 3200}
    source:
      - https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
      - https://github.com/oracle-quickstart/oci-hpc, samples/gpu/H100-topology.xml
    note: Each card has two ports of 200 Gb/s.
  - name: OCI BM.GPU.H200.8
    matches: [BM.GPU.H200.8]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*H200*", nics: 8, network-gbps: 3200}
    source: https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
  - name: OCI BM.GPU.B200.8
    matches: [BM.GPU.B200.8]
    fabrics: [roce]
    expect: {gpus: 8, gpu-model: "*B200*", nics: 8, network-gbps: 3200}
    source: https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
  - name: OCI BM.GPU.GB200.4
    matches: [BM.GPU.GB200.4]
    fabrics: [infiniband, roce]
    expect: {gpus: 4, gpu-model: "*GB200*", nics: 4, network-gbps: 1600}
    source: https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
  - name: OCI BM.GPU.GB300.4
    matches: [BM.GPU.GB300.4]
    fabrics: [roce]
    expect: {gpus: 4, gpu-model: "*GB300*", nics: 4, network-gbps: 3200}
    source: https://docs.oracle.com/en-us/iaas/Content/Compute/References/computeshapes.htm
    note: Each card carries 800 Gb/s over several planes.

  # A DGX's ports run at the rate of the site's switches, so these entries give no rate.
  - name: DGX A100
    matches: ["DGXA100*"]
    fabrics: [infiniband, roce]
    expect: {gpus: 8, gpu-model: "*A100*", nics: 8}
    source: https://www.nvidia.com/content/dam/en-zz/Solutions/Data-Center/nvidia-dgx-a100-datasheet.pdf, as quoted by others
    note: The product name ends in a part number, as in "DGXA100 920-23687-2531-001". A DGX Station A100 does not match.
  - name: DGX H100 or H200
    matches: [DGXH100, DGXH200]
    fabrics: [infiniband, roce]
    expect: {gpus: 8, gpu-model: "* H*00*", nics: 8}
    source: https://docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html
    note: The two share their firmware, so either name admits either GPU.
  - name: DGX B200
    matches: [DGXB200]
    fabrics: [infiniband, roce]
    expect: {gpus: 8, gpu-model: "*B200*", nics: 8}
    source: https://docs.nvidia.com/dgx-basepod/reference-architecture-infrastructure-foundation-enterprise-ai/latest/core-components.html
    note: The name is the model that its BMC reports.
  - name: DGX B300
    matches: [DGXB300]
    fabrics: [infiniband, roce]
    expect: {gpus: 8, gpu-model: "*B300*", nics: 8}
    source: https://vengineer.hatenablog.com/entry/2025/12/06/080000, on NVIDIA's user guide
    note: The name is the model that its BMC reports.
