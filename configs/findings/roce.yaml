# The roce plugin's own findings, in the same format as ../findings.yaml.
version: 1
findings:
  env.gid-index:
    means: >-
      NCCL_IB_GID_INDEX selects the wrong entry in a compute port's GID table. An empty entry is an error. A RoCE v1 or
      link-local entry is a warning, because its traffic cannot cross a router.
    remedy: Correct the setting or the port's addresses. `show_gids` lists the table.
  env.provider:
    means: FI_PROVIDER=efa is set on a RoCE fabric, where libfabric's EFA provider cannot work.
    remedy: Unset FI_PROVIDER and any FI_EFA_* variables.
  port.mtu:
    means: A RoCE interface has a smaller MTU than another compute NIC on the same node.
    remedy: Give all compute NICs and their switch ports the same MTU, of 4200 or more.
    node-fault: true
  roce.adaptive-routing:
    means: >-
      A NIC's adaptive routing settings (the `ROCE_ACCL` register) differ from the profile, or only one of the two is
      on.
    remedy: Run the `mlxreg` command that the finding gives.
    node-fault: true
  roce.congestion-control:
    means: A NIC does not have the profile's congestion control algorithm enabled, or has another one enabled too.
    remedy: Run the `mlxreg` commands that the finding gives.
    node-fault: true
  roce.dscp:
    means: A NIC maps the DSCP of RoCE traffic to a priority that is not the lossless one.
    remedy: Run the `mlnx_qos --dscp2prio` command that the finding gives.
    node-fault: true
  roce.mtu:
    means: A NIC's MTU differs from the profile's `host-mtu`.
    remedy: Run the `ip link` command that the finding gives.
    node-fault: true
  roce.pfc:
    means: A NIC does not have PFC on the profile's lossless priority, or has it on other priorities too.
    remedy: Run the `mlnx_qos --pfc` command that the finding gives.
    node-fault: true
  roce.traffic-class:
    means: NCCL's traffic does not have the profile's DSCP, or is sent on a priority that PFC does not protect.
    remedy: Set NCCL_IB_TC, NCCL_IB_SL or the NIC's traffic class to the value that the finding gives.
  roce.trust:
    means: A NIC trusts PCP, so it ignores the DSCP that should make its traffic lossless.
    remedy: Run the `mlnx_qos --trust dscp` command that the finding gives.
    node-fault: true
