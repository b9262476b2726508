# The thresholds that `watch`, `preflight` and `doctor` judge links by. docs/reference/link-health.md explains the keys.
# To change one, put an entry with the same name under `links:` in a file of your own, and give it with --platforms.
version: 1
links:
  counters:
    flaps:
      kind: flap
      counters: [link_downed, link_down_events_phy, carrier_down_count]
      plugin-counters: true
      window: 6h
      warn-above: 0
      fail-above: 2
      lifetime-above: 20
      source: >-
        NVIDIA's NVSentinel fails a port at its first flap, and reports more than 2 carrier changes. The window is that
        of Azure's node health checks. Allowing 2 flaps is our choice, to spare the links of a rebooted switch.
    link-recovery:
      kind: errors
      counters: [link_error_recovery]
      window: 10m
      warn-above: 0
      fail-above: 50
      lifetime-above: 20
      source: NVSentinel calls more than 5 in a minute degraded. Failing at that rate is our choice.
    link-integrity:
      kind: errors
      counters: [local_link_integrity_errors, excessive_buffer_overrun_errors]
      window: 1h
      fail-above: 0
      lifetime-above: 3
      source: NVSentinel fails a port at any rise.
    symbol-errors:
      kind: errors
      counters: [symbol_error]
      window: 1h
      warn-above: 3
      fail-above: 120
      lifetime-above: 1000
      source: NVSentinel fails a port above 120 in an hour. The warning is our choice.
    ndr-symbol-burst:
      kind: errors
      counters: [symbol_error]
      min-gbps: 400
      window: 12m
      fail-above: 2.88
      source: NVIDIA's UFM (the PDR plugin) isolates an NDR link above a BER of 1e-14 over 12 minutes.
    ndr-symbol-errors:
      kind: errors
      counters: [symbol_error]
      min-gbps: 400
      window: 125m
      fail-above: 3
      source: NVIDIA's UFM (the PDR plugin) isolates an NDR link above a BER of 1e-15 over 125 minutes.
    bad-packets:
      kind: errors
      counters: [port_rcv_errors, rx_crc_errors_phy, rx_crc_errors]
      window: 10m
      warn-above: 3
      fail-above: 6000
      lifetime-above: 1000
      source: NVSentinel calls more than 10 in a second degraded. Failing at that rate, and the warning, are our choice.
    # Congestion elsewhere in the network also causes the rest, so they never fail a node.
    drops:
      kind: drops
      counters: [rx_errors, tx_errors, rx_dropped, tx_dropped]
      plugin-counters: true
      window: 10m
      warn-above: 60000
      source: NVSentinel calls more than 100 discards in a second degraded.
    ack-timeouts:
      kind: retransmission
      counters: [local_ack_timeout_err, tx_rdma_ack_timeout]
      window: 10m
      warn-above: 600
      source: NVSentinel calls more than 1 in a second degraded.
    retransmissions:
      kind: retransmission
      plugin-counters: true
      window: 10m
      warn-above: 60000
      source: Our choice, at the same rate as drops.
    pause-frames:
      kind: pause
      plugin-counters: true
      window: 10m
      warn-above: 600000
      source: >-
        Our choice. One PFC frame can pause a 400 Gb/s link for 84 microseconds, so 1,000 in a second can
        stop it for 8% of the time.
    pause-time:
      kind: pause
      counters: ["rx_pripause_*_1us_count"]
      window: 10m
      warn-above: 48000000
      source: Our choice. The counter is in microseconds, so this is 8% of the time too.

  # In bits, from drivers/infiniband/core/sysfs.c in Linux. InfiniBand's counters stop at their maximum.
  widths:
    symbol_error: 16
    link_error_recovery: 8
    link_downed: 8
    port_rcv_errors: 16
    port_xmit_discards: 16
    local_link_integrity_errors: 4
    excessive_buffer_overrun_errors: 4

  peers:
    factor: 10
    source: Our choice, as is each `lifetime-above`.

  cables:
    raw-ber:
      warn-above: 1.0e-7
      fail-above: 2.4e-4
      source: >-
        A public script for OCI's fleet fails a link above 1e-7. IEEE allows a PAM4 link 2.4e-4 before FEC, according to
        Dell's support article 000286734.
    uncorrected-ber:
      warn-above: 1.0e-14
      fail-above: 1.0e-12
      source: UFM isolates an NDR link at 1e-14. ibdiagnet's default, and that article's limit after FEC, is 1e-12.
    effective-errors:
      warn-above: 100000
      source: The script for OCI's fleet. The count grows with uptime, so we only warn.
    high-fec-bins:
      warn-above: 10000
      source: The script for OCI's fleet, for any of bins 7 to 15. The count grows with uptime, so we only warn.
    # The next two are how far a reading may lie outside the module's own limits.
    optical-power:
      fail-above: 0
      source: The limits that the module reports.
    other-sensors:
      warn-above: 0
      source: The limits that the module reports.

  kernel:
    - type: Xid
      codes: [79]
      action: fail
      until-reboot: true
      means: the GPU fell off the PCIe bus
      remedy: Reboot the node. If it happens again, have the GPU, its power supply and its PCIe link checked.
      source: &xid NVIDIA's Xid catalogue, as leptonai/gpud records it.
    - type: Xid
      codes: [74, 155]
      action: fail
      means: an NVLink error
      source: *xid
    - type: Xid
      codes: [144-150]
      action: by-line
      means: an NVLink error
      source: *xid
    - type: SXid
      codes: [10003, 12020, 22003, 22011, 23001-23017]
      action: fail
      means: a fatal NVSwitch error
      source: &sxid NVIDIA's Fabric Manager guide, as leptonai/gpud records it.
    - type: SXid
      codes: [20034]
      action: by-line
      means: a fault of an NVSwitch link
      source: *sxid
    - type: SXid
      only-fatal: true
      action: fail
      means: a fatal NVSwitch error
      source: The line itself says so.
    - type: SXid
      codes: [20009, 20012]
      action: warn
      means: a poor NVSwitch link
      remedy: Have the link's connectors checked.
      source: *sxid
    - type: SXid
      codes: [10004]
      action: warn
      means: an NVSwitch is too hot
      remedy: Check the node's cooling.
      source: *sxid
