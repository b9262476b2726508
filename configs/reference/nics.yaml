# RDMA NICs, by PCI id. A NIC that is not listed is still detected and judged, from the rates that its ports report.
#
#   gbps         the usual top rate of one port. It is used only to compare a NIC whose link is down with other NICs,
#                and never sets a floor
#   data-direct  the NIC may reach a GPU by a second PCIe path, so its own slot does not limit its rate
#   planes       one virtual function of the NIC may span several ports, but report the rate of only one port
version: 1
nics:
  - {name: ConnectX-3 or Connect-IB, vendor: 15b3, devices: [1003, 1004, 1007, 1011, 1012], gbps: 56}
  - {name: ConnectX-4 Lx or 6 Lx, vendor: 15b3, devices: [1015, 1016, 101f], gbps: 25}
  - {name: ConnectX-4 or 5, vendor: 15b3, devices: [1013, 1014, 1017, 1018, 1019, 101a], gbps: 100}
  - {name: ConnectX-6 or BlueField-2, vendor: 15b3, devices: [101b, 101c, 101d, a2d6], gbps: 200}
  - {name: ConnectX-7 or BlueField-3, vendor: 15b3, devices: [1021, a2dc], gbps: 400}
  - {name: ConnectX-8 or later, vendor: 15b3, devices: [1023, 1025, 1027], gbps: 800, data-direct: true, planes: true}
  - {name: BlueField-4, vendor: 15b3, devices: [a2df], gbps: 800}
  - {name: ConnectX virtual function of any generation, vendor: 15b3, devices: [101e], data-direct: true}
  - {name: Broadcom Thor, vendor: 14e4, devices: [1750, 1751, 1752], gbps: 200}
  - {name: Broadcom Thor 2, vendor: 14e4, devices: [1760], gbps: 400}
  - {name: AMD Pensando, vendor: 1dd8, devices: [1002, 1003], gbps: 400}
  - {name: EFA, vendor: 1d0f, devices: [efa0, efa1], gbps: 100}
