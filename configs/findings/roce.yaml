# The roce plugin's own findings, in the form of ../findings.yaml.
version: 1
findings:
  env.gid-index:
    means: >-
      NCCL_IB_GID_INDEX names no GID of a compute port, which is an error; or a RoCE v1 or link-local one, which no
      router forwards.
    remedy: Correct the setting, or the port's addresses. show_gids lists the table.
  env.provider:
    means: FI_PROVIDER=efa is set on a RoCE fabric, where libfabric has no such provider.
    remedy: Unset it, and the FI_EFA variables that came with it.
  port.mtu:
    means: A RoCE interface's MTU is below another's on that node.
    remedy: Give all compute NICs and their switch ports one MTU, of 4200 or more.
  roce.adaptive-routing:
    means: A NIC's adaptive routing settings in `ROCE_ACCL` differ from the profile, or are only half on.
    remedy: Run the command that the finding gives.
  roce.congestion-control:
    means: The profile's congestion control is not the only algorithm enabled on a NIC.
    remedy: Run the command that the finding gives.
  roce.dscp:
    means: A NIC maps the DSCP of RoCE traffic to another priority than the lossless one.
    remedy: Run the `mlnx_qos --dscp2prio` command that the finding gives.
  roce.mtu:
    means: A NIC's MTU is not the profile's `host-mtu`.
    remedy: Run the `ip link` command that the finding gives.
  roce.pfc:
    means: A NIC's PFC is not on the profile's lossless priority alone.
    remedy: Run the `mlnx_qos --pfc` command that the finding gives.
  roce.traffic-class:
    means: NCCL's traffic has another DSCP or priority than the profile's, or one that has no PFC where another has.
    remedy: Set NCCL_IB_TC, NCCL_IB_SL or the NIC's traffic class as the finding says.
  roce.trust:
    means: A NIC trusts PCP, and so ignores the DSCP that should make its traffic lossless.
    remedy: Run the `mlnx_qos --trust dscp` command that the finding gives.
