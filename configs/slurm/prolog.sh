#!/bin/sh
# Slurm's Prolog. It drains the node, with the fault as the reason, and exits 1. See docs/guides/monitoring.md.
# Slurm drains a node at any other status too, so everything else exits 0, even a crash or a broken settings file.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# The settings are read in a subshell, so that a mistake in them cannot end this script.
line=$(
  set -af
  # shellcheck source=/dev/null
  [ ! -r /etc/default/fabricgate ] || . /etc/default/fabricgate >&2
  # shellcheck disable=SC2086 # each variable holds several flags
  exec timeout -s KILL 60 fabricgate preflight --as slurm-prolog --drain \
    --state "${FABRICGATE_STATE_DIR:-/var/lib/fabricgate}/slurm-$SLURMD_NODENAME.json" \
    $FABRICGATE_FLAGS $FABRICGATE_PROLOG_FLAGS
)
status=$?
case $line in *"warnings: "*) ;; PASS*) exit 0 ;; esac
logger -t fabricgate -- "job $SLURM_JOB_ID: ${line:-no verdict; preflight exited with status $status}" 2>/dev/null
case $status:$line in 1:FAIL*) exit 1 ;; esac
exit 0
