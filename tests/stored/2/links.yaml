version: 1
links:
  counters:
    flaps: {kind: flap, counters: [link_downed], plugin-counters: true, window: 300d, min-gbps: 100,
            warn-above: 0, fail-above: 0, lifetime-above: 5, source: The site's contract}
  widths: {link_downed: 8}
  peers: {factor: 4}
  cables:
    raw-ber: {warn-above: 1.0e-8, fail-above: 1.0e-6}
  kernel:
    - {type: Xid, codes: [48, 63-64], only-fatal: false, action: fail, until-reboot: true, means: an ECC error,
       remedy: Reboot the node.}
