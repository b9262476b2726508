#!/bin/bash
# A throw-away Slurm cluster inside private net/mount/PID namespaces with no route out. Needs root.
#   slurm-lab.sh install
#   slurm-lab.sh up [N]           slurmctld and gpu01 to gpu0N (default 2), each with 4 pretend GPUs
#   slurm-lab.sh exec CMD...      run CMD on the login node, in the current folder
#   slurm-lab.sh cut I | heal I   take node I's link down; put it up
#   slurm-lab.sh slow I RATE      shape node I's link to RATE Mbit/s; with $RATE set, `up` shapes every link
#   slurm-lab.sh flap I           take the link down for a moment
#   slurm-lab.sh mtu I BYTES      set the MTU of node I's NIC
#   slurm-lab.sh down
# For `up`, $MORE_CONF holds further lines of slurm.conf, and $DEFAULTS a folder to show as /etc/default.
set -euo pipefail
SELF=$(readlink -f "$0")
export LAB=${LAB:-${TMPDIR:-/tmp}/fabricgate-lab/slurm}
export SLURM_CONF=$LAB/slurm.conf
# shellcheck source=tests/labs/lab.sh
source "$(dirname "$SELF")/lab.sh"

in_hub() { nsenter -t "$(hub_pid)" -n -m -u -p --wdns="$PWD" "$@"; }
idle() { [[ $(in_hub sinfo -h -t idle -o '%D %t') == "$1 idle" ]]; }

_slow() { # I RATE
  shape "$2" eth0 "$(printf gpu%02d "$1")"
  shape "$2" "v$1"
}

_hub() { # PID 1 of the lab
  local i name
  cd "$LAB"
  hostname login
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/munge
  echo "nameserver 127.0.0.1" >resolv.conf
  mount --bind resolv.conf /etc/resolv.conf
  mount --bind hosts /etc/hosts
  [[ -z ${DEFAULTS:-} ]] || mount --bind "$DEFAULTS" /etc/default
  add_bridge 10.79.0.1
  for i in 0 1 2 3; do mknod "/run/gpu$i" c 1 3; done # Slurm ignores a GPU that has no device file
  mungekey -c -k /run/munge/key
  munged -F --key-file /run/munge/key --seed-file /run/munge/seed >munged.log 2>&1 &
  retry 10 munge -n
  slurmctld -D -c >slurmctld.log 2>&1 &
  for ((i = 1; i <= $1; i++)); do
    name=$(printf gpu%02d "$i")
    mkdir -p "spool/$name" "tmp/$name"
    add_host "$name" "$i" "10.79.0.$((10 + i))"
    [[ -z ${RATE:-} ]] || _slow "$i" "$RATE"
    # shellcheck disable=SC2016
    ip netns exec "$name" unshare --uts --ipc sh -c \
      'hostname "$0"; mount -t tmpfs tmpfs /dev/shm; exec slurmd -D -N "$0"' "$name" >"$name.log" 2>&1 &
  done
  wait
}

up() {
  local n=${1:-2} i
  [[ ! -e $LAB/pid ]] || { echo "already up; run down first" >&2 && exit 4; }
  [[ ! -e $LAB || -e $SLURM_CONF ]] || { echo "$LAB is not a lab folder" >&2 && exit 4; }
  rm -rf "$LAB"
  mkdir -p "$LAB/state"
  printf '%s\n' "127.0.0.1 localhost" "10.79.0.1 login" >"$LAB/hosts"
  for ((i = 1; i <= n; i++)); do printf '10.79.0.%d gpu%02d\n' $((10 + i)) "$i" >>"$LAB/hosts"; done
  echo 'Name=gpu File=/run/gpu[0-3]' >"$LAB/gres.conf"
  echo CgroupPlugin=cgroup/v1 >"$LAB/cgroup.conf" # never used, but slurmd's autodetection fails under "ip netns exec"
  cat >"$SLURM_CONF" <<CONF
ClusterName=lab
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=$LAB/state
SlurmdSpoolDir=$LAB/spool/%n
SlurmdPidFile=/run/slurmd-%n.pid
TmpFS=$LAB/tmp/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
PropagateResourceLimits=NONE
MailProg=/bin/true
ReturnToService=2
KillWait=2
GresTypes=gpu
NodeName=gpu[01-$(printf %02d "$n")] CPUs=8 RealMemory=2000 Gres=gpu:4
PartitionName=main Nodes=ALL Default=YES State=UP
${MORE_CONF:-}
CONF
  start_hub "$SELF" "$n"
  retry 10 test -s "$LAB/slurmctld.log"
  retry 30 idle "$n"
}

command=${1:-}
shift || true
case $command in
install) install_packages iproute2 procps slurmctld slurmd slurm-client munge ;;
up | _hub | _slow) "$command" "$@" ;;
down) stop_hub ;;
exec) in_hub "$@" ;;
cut) in_hub ip link set "v$1" down ;;
heal) in_hub ip link set "v$1" up ;;
slow) in_hub "$SELF" _slow "$@" ;;
flap) printf 'link set v%s %s\n' "$1" down "$1" up | in_hub ip -batch - ;;
mtu) in_hub ip -n "$(printf gpu%02d "$1")" link set eth0 mtu "$2" ;;
*) sed -n 2,11p "$SELF" && exit 4 ;;
esac
