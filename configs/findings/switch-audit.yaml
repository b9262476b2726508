# The switch-audit plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  ar.hand-qos:
    means: >-
      A switch has adaptive routing, which loads and locks its own QoS settings, but also has PFC or ECN set by hand.
    remedy: Remove the `priority-flow-control priority` and `service-policy` lines.
  ar.mixed:
    means: A switch's adaptive routing setting differs from the profile or, with no profile, from most switches.
    remedy: Configure `ar enable` on every switch or on none. After a change, run `write` and reboot the switch.
  ar.nic:
    means: A NIC's adaptive routing settings (the `ROCE_ACCL` register) differ from the profile or from the switches.
    remedy: Set the NIC to match the switches, with the `mlxreg` command that the finding gives.
  ar.not-active:
    means: >-
      The saved output of `show ar config` or `show doroce status` reports that adaptive routing or its QoS is off, or
      needs a reboot.
    remedy: Run `write`, then reboot the switch. `ar enable` takes effect only after a reboot.
  ar.not-saved:
    means: Adaptive routing is running, but the configuration has no `ar enable`.
    remedy: Run `ar enable` and `write`, or the next reboot will turn adaptive routing off.
  ar.unconfirmed:
    means: >-
      `ar enable` is in the configuration, but no file shows that the switch was rebooted to activate it.
    remedy: Save the output of `show ar config` and `show doroce status` from each switch, and add it to the audit.
  audit.conflict:
    means: >-
      Two files disagree about one switch or NIC. Either one file is out of date, or the running configuration differs
      from the saved one, and the setting will change at the next reboot.
    remedy: >-
      Check the setting on the switch and save its configuration. Then save all its files again, and remove old ones.
  audit.not-checked:
    means: >-
      Some checks could not run, because a file or table was missing. This note alone does not change the exit status.
    remedy: To run these checks, add the missing files and audit again.
  audit.profile:
    means: The files do not show whether the fabric meets some keys of the profile. The audit is inconclusive.
    remedy: >-
      Add the files that the note `audit.not-checked` asks for. To audit without them, use a profile without these keys.
  audit.unknown-command:
    means: >-
      A command that `audit` does not understand may affect a setting, so that setting was not judged. The audit is
      inconclusive.
    remedy: Check this setting on the switch. For a QoS setting on SONiC, add the switch's config_db.json to the audit.
  audit.unsupported:
    means: >-
      A file is the configuration of a switch system that `audit` does not read, such as Arista EOS or Cumulus NVUE,
      or it does not show which system it is from. The audit is inconclusive.
    remedy: >-
      Check PFC, ECN and BGP with the switch's own commands. `audit` can still check its cabling, from a cable plan.
  bgp.leaf-as:
    means: A leaf has the same AS as another leaf or the spines, or not the AS that its neighbours expect.
    remedy: Give each leaf its own AS, and use that number in its neighbours' remote-as.
  bgp.neighbor:
    means: >-
      A routed link has no working BGP session. The neighbour is missing or shut down, its remote-as is missing or
      wrong, or BGP is shut down on the whole switch.
    remedy: Correct the neighbour statement, so that it has the address and the AS of the far switch.
  bgp.router-id:
    means: Two switches have the same BGP router id.
    remedy: Give each switch its own router id.
  bgp.spine-as:
    means: A spine's AS differs from that of the other spines in its pod, or from what its neighbours expect.
    remedy: Give all the spines of a pod the same AS.
  cabling.mesh:
    means: A switch is not cabled evenly to every switch above it, or a cable stays within a tier or skips one.
    remedy: Spread the switch's uplinks evenly over all the switches in the next tier of its pod or plane.
  cabling.missing:
    means: >-
      A cable is missing. The cable plan, the configurations or the cabling of similar servers show that it should be
      there.
    remedy: Connect the cable, or find out why its link is down.
  cabling.oversubscribed:
    means: >-
      A switch's ratio of downlinks to uplinks is higher than the profile allows or, with no profile, higher than on
      most switches of its tier.
    remedy: Add or restore uplinks. If the ratio is intended, set `oversubscription` in a profile.
  cabling.port-reused:
    means: The cable plan puts two cables in one port.
    remedy: Give each cable its own port. Write the legs of a breakout as 1/1 and 1/2.
  cabling.rail:
    means: A NIC is not cabled to the leaf of its rail, or the servers do not have the rails that the profile requires.
    remedy: Cable the same-numbered NIC of every server to the same leaf or group of leaves.
  cabling.reach:
    means: >-
      A cable is longer than its optics can reach (VR4 50 m, DR4 500 m, FR4 2 km), or its length in the plan is
      unreadable.
    remedy: Use optics with a longer reach (DR4 500 m, FR4 2 km), or a shorter cable.
  cabling.swapped:
    means: LLDP shows a cable in a different port than the cable plan does.
    remedy: Move the cable to the port where it belongs, or correct the plan.
  input.damaged:
    means: A file given to `audit` is cut short or malformed, so nothing was checked.
    remedy: Correct the file or save it again in full, or leave it out of the audit.
  ip.duplicate:
    means: Two interfaces or servers have the same IP address.
    remedy: Give each interface its own address.
  ip.link:
    means: The two ends of a link are not in the same subnet, or one end has no address. Swapped cables can cause this.
    remedy: >-
      Give the two ends the two addresses of a /31 that no other link uses, or move the cable to the port that has the
      matching address.
  link.down:
    means: A port or port channel is cabled, but shut down.
    remedy: >-
      Bring it up, or remove its link from the design. In config_db.json, a port is down unless its `admin_status` is
      `up`.
  link.mtu:
    means: >-
      A port's MTU differs from the other end of its link, or is lower than that of the profile, its NIC or most similar
      links.
    remedy: Set both ends of the link to the MTU that your design uses.
  link.speed:
    means: >-
      A port's speed differs from the cable plan or from the other end of its link, or is lower than that of most
      similar links.
    remedy: Set both ends of the link to the speed that your design uses.
  nic.congestion-control:
    means: A NIC's congestion control algorithm differs from the profile or, with no profile, from most NICs.
    remedy: Use the same algorithm on every NIC. `doctor --profile` prints the commands.
  path.lossy:
    means: >-
      NCCL's traffic is not lossless at this hop on its way from the NIC to the top tier, so congestion there drops
      packets.
    remedy: >-
      Correct this hop's QoS. Or choose a DSCP that is lossless on the whole path, and set NCCL_IB_TC to that DSCP times
      4, plus 2.
  qos.buffer:
    means: A lossless traffic class has no buffer with headroom.
    remedy: Give the priority group of each lossless class a buffer profile with headroom.
  qos.dangling:
    means: A port uses a QoS map or a WRED profile that its switch does not define.
    remedy: Define the map or profile, or change the port to use one that exists.
  qos.dscp-map:
    means: The DSCP values that a port maps to the lossless classes differ from the profile or from other ports.
    remedy: Map the same DSCP values to the lossless class on every fabric port.
  qos.ecn:
    means: >-
      A port marks ECN on different queues than other ports do, or with different thresholds than its switch's other
      ports of the same speed.
    remedy: Apply a WRED profile that marks ECN to the lossless queues of every fabric port.
  qos.ecn-thresholds:
    means: >-
      A WRED profile is invalid. Its minimum threshold is above its maximum, its maximum is 0, or its probability is not
      from 1 to 100.
    remedy: Give the WRED profile a minimum threshold below its maximum, and a probability from 1 to 100.
  qos.pfc:
    means: A port has no PFC, or has it on different priorities than the profile or other ports.
    remedy: Turn PFC on for the same priorities on every fabric port.
  qos.queue-map:
    means: A lossless traffic class is not mapped to the queue with the same number, so PFC does not pause it.
    remedy: Map each lossless class to the queue with the same number, which is the queue that PFC pauses.
  qos.service-port:
    means: A port has no PFC settings, cable, address or VLAN, so it was treated as a service port and not checked.
    remedy: If the port carries RoCE traffic, give it the same QoS as the other ports.
  qos.watchdog:
    means: The PFC watchdog is off on a port that has PFC.
    remedy: Turn the watchdog on for every port with PFC, so that one stuck NIC cannot pause the whole fabric.
  vlan.gateway:
    means: >-
      A server cannot reach its gateway. It is outside the gateway's subnet, or its port has no VLAN. Or the VLAN has no
      gateway, is shut down, or has a subnet that is too small or overlaps another.
    remedy: Correct the port's VLAN, the server's address or the gateway.
