#!/bin/sh
# Slurm's HealthCheckProgram. Slurm ignores its status, so --drain drains the node. See docs/guides/monitoring.md.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
set -af
# shellcheck source=/dev/null
[ ! -r /etc/default/fabricgate ] || . /etc/default/fabricgate
# The state file is the prolog's too, so that the flaps of a repair are seen while the node is still drained.
# shellcheck disable=SC2086 # each variable holds several flags
line=$(fabricgate preflight --as slurm-health --drain \
  --state "${FABRICGATE_STATE_DIR:-/var/lib/fabricgate}/slurm-$SLURMD_NODENAME.json" \
  $FABRICGATE_FLAGS $FABRICGATE_HEALTH_FLAGS)
case $line in *"warnings: "*) ;; PASS*) exit 0 ;; esac
logger -t fabricgate -- "${line:-preflight gave no verdict}" 2>/dev/null
exit 0
