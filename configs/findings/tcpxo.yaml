# The tcpxo plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  tcpxo.all-nics:
    means: NICs were named, but TCPXO takes its NICs from the vendor's script, so all of them were used.
    remedy: Leave out --nics and the recipe's `nics`.
  tcpxo.no-interface:
    means: A data NIC is on the PCI bus, but its interface is not in the job's network namespace.
    remedy: >-
      In GKE, check that the node has a Network for each data NIC, or name them with the parameter `gke-networks`.
      Elsewhere, give the container the host's network.
    node-fault: true
