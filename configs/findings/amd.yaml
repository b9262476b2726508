# The amd plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  amd.iommu:
    means: The kernel was booted without `iommu=pt`. RCCL warns that runs can then be unstable or hang.
    remedy: Add iommu=pt to the kernel's command line, and reboot.
  amd.kfd:
    means: The job cannot use `/dev/kfd`, through which every AMD GPU is driven.
    remedy: Load the amdgpu driver. In a container, pass /dev/kfd and /dev/dri in.
  amd.numa-balancing:
    means: The kernel moves pages between NUMA nodes by itself, which stalls the GPUs and makes bandwidth vary.
    remedy: Run `sysctl kernel.numa_balancing=0`, and make that setting permanent.
