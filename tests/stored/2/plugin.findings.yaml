version: 1
findings:
  acme.old:
    means: The firmware is older than the driver needs.
    remedy: Update the firmware.
    node-fault: true
