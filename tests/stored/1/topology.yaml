version: 1
switches:
  leaf1:
    nodes: gpu[1-2]
  unit2:
    nodes: [gpu3, gpu4]
    rails: [leaf2a, leaf2b]
  spine:
    switches: [leaf1, unit2]
