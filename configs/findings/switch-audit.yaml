# The switch-audit plugin's own findings, in the form of ../findings.yaml.
version: 1
findings:
  ar.hand-qos:
    means: A switch has PFC or ECN set by hand beside adaptive routing, which loads and locks its own.
    remedy: Remove the `priority-flow-control priority` and `service-policy` lines.
  ar.mixed:
    means: A switch has adaptive routing on or off, against the profile or else most switches.
    remedy: Set it alike on every switch, then save and reboot.
  ar.nic:
    means: A NIC's `ROCE_ACCL` disagrees with the switches about adaptive routing.
    remedy: Set the NIC as the switches are. `doctor --profile` prints the command.
  ar.not-active:
    means: >-
      Saved output of `show ar config` or `show doroce status` says that adaptive routing or its QoS is off, or awaits a
      reboot.
    remedy: Run `write`, then reboot the switch.
  ar.not-saved:
    means: Adaptive routing is running, but the configuration has no `ar enable`.
    remedy: Run `ar enable` and `write`, or the next reboot turns it off.
  ar.unconfirmed:
    means: >-
      `ar enable` is saved, which does not prove the reboot that it needs.
    remedy: Add each switch's output of `show ar config` and `show doroce status`.
  audit.not-checked:
    means: >-
      One note for all the checks whose table or file is absent. It names no port, and does not change the exit status.
    remedy: Add the files that hold what is missing.
  bgp.leaf-as:
    means: A leaf shares its AS, or has another than its neighbours expect.
    remedy: Give it an AS of its own, and the one that its neighbours name.
  bgp.neighbor:
    means: >-
      A routed link has no BGP session, or its neighbour is shut down or has the wrong AS. Or, all of a switch's BGP is
      shut down.
    remedy: Correct the statement on the port or switch that is named.
  bgp.router-id:
    means: Two switches share a router id.
    remedy: Give each one of its own.
  bgp.spine-as:
    means: A spine's AS differs from its pod's, or from what its neighbours expect.
    remedy: Give a pod's spines one AS. Pods have one each, or all the same.
  cabling.mesh:
    means: >-
      A switch misses one above it, spreads its uplinks unlike its peers, or has a cable within a tier or across one.
    remedy: Spread its uplinks evenly over the next tier of its pod or plane.
  cabling.missing:
    means: A cable that the plan, the configurations or the like servers call for is not there.
    remedy: Connect it, or look at why its link is down.
  cabling.oversubscribed:
    means: A switch's downlinks exceed its uplinks by more than the profile allows, or than most of its tier's do.
    remedy: Add uplinks, or state the ratio that is meant in a profile.
  cabling.port-reused:
    means: The plan puts two cables in one port.
    remedy: Give each cable a port of its own. Write a breakout's legs as 1/1 and 1/2.
  cabling.rail:
    means: >-
      A NIC is not on the leaf that its server's group uses for that number, or the servers do not have the profile's
      rails.
    remedy: Cable the same-numbered NIC of every server to the same leaf or group of leaves.
  cabling.reach:
    means: A cable is longer than its optics reach (VR4 50 m, DR4 500 m, FR4 2 km), or its length cannot be read.
    remedy: Use optics that reach further, or a shorter run. Write lengths with no thousands separator.
  cabling.swapped:
    means: LLDP shows a cable in another port than the plan has.
    remedy: Move it to where the finding says that it belongs, or correct the plan.
  input.damaged:
    means: A file for `audit` is cut short or malformed, at the position given. Nothing is checked.
    remedy: Save it again, whole, or leave it out.
  ip.duplicate:
    means: One address is on two interfaces or servers.
    remedy: Give each an address of its own.
  ip.link:
    means: A link's ends are not in one subnet, or one has no address. It says when that points to swapped cables.
    remedy: Give them the two addresses of one /31, or move the cable to where its addresses are.
  link.down:
    means: A cabled port, or its port channel, is shut down.
    remedy: Bring it up, or take its link out of the design.
  link.mtu:
    means: A port's MTU is below the profile's, its link's other end's, its NIC's or that of most like links.
    remedy: Give both ends the design's MTU.
  link.speed:
    means: A port's speed differs from the plan, or from its link's other end.
    remedy: Give both ends the planned speed.
  nic.congestion-control:
    means: A NIC's congestion control is not the profile's, or else that of most NICs.
    remedy: Use one algorithm on every NIC. `doctor --profile` prints the commands.
  path.lossy:
    means: NCCL's DSCP stops being lossless at this hop between the NIC and the top tier.
    remedy: Mend the hop, or set NCCL_IB_TC to four times a DSCP that is lossless all the way, plus 2.
  qos.buffer:
    means: A lossless class has no buffer with headroom.
    remedy: Give the priority group of each lossless class a buffer profile with headroom.
  qos.dangling:
    means: A port names a map or a WRED profile that its switch does not define.
    remedy: Define it, or name one that is defined.
  qos.dscp-map:
    means: A port maps other DSCP values to the lossless classes than its peers or the profile.
    remedy: Map the same values on every fabric port.
  qos.ecn:
    means: >-
      A port marks ECN on other queues than its peers, or with other thresholds than its switch's ports of that speed.
    remedy: >-
      Put a WRED profile that marks ECN on the lossless queues of every fabric port, the same for ports of one speed.
  qos.ecn-thresholds:
    means: A WRED profile's minimum is above its maximum, its maximum is 0, or its probability is not from 1 to 100.
    remedy: Correct the profile that the finding names.
  qos.pfc:
    means: A port has PFC on other priorities than its peers or the profile, or on none.
    remedy: Turn PFC on for the same priorities on every fabric port.
  qos.queue-map:
    means: A lossless class does not go to the queue of its number, which is the one that PFC pauses.
    remedy: Map each lossless class to the queue of the same number.
  qos.service-port:
    means: A port has no PFC settings, cable, address or VLAN, so it was taken for a service port and left out.
    remedy: If it carries RoCE, give it the QoS of the other ports.
  qos.watchdog:
    means: The PFC watchdog is off on a port with PFC.
    remedy: Turn it on, so that one stuck NIC cannot pause the fabric.
  vlan.gateway:
    means: >-
      A host is outside its gateway's subnet, in no VLAN or in one with no gateway. Or, a subnet is too small or served
      twice, or a VLAN's interface is shut down.
    remedy: Correct the port or the VLAN that is named.
