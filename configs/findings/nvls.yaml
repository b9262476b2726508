# The nvls plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  imex.channel-denied:
    means: This user has no permission to write to any IMEX channel.
    remedy: Give the job's user write access to one device in /dev/nvidia-caps-imex-channels.
  nvlink.degraded:
    means: The driver reports that a GPU's NVLink has less than its full bandwidth, or an unhealthy route.
    remedy: Find the inactive links with `nvidia-smi nvlink --status`, then check that GPU's cables and switch tray.
    node-fault: true
  nvlink.not-ready:
    means: A GPU has not joined the NVLink fabric.
    remedy: Check the fabric manager on the NVLink switches, then reset the GPU.
    node-fault: true
  nvlink.split-clique:
    means: The node's GPUs are in different NVLink cliques.
    remedy: Put all of the node's GPUs in one NVLink partition.
    node-fault: true
