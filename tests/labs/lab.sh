# shellcheck shell=bash
# What the ssh, Slurm and netns labs share. A lab is a "hub": the first process of private namespaces, recorded in $LAB.
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/packages.sh"

retry() { # SECONDS CMD...
  local end=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || { echo "timed out: $* (logs in $LAB)" >&2 && return 1; }
    sleep 0.2
  done
}

hub_pid() { # the start time guards against a reused pid
  local pid started
  read -r pid started <"$LAB/pid" && [[ $(cut -d' ' -f22 "/proc/$pid/stat") == "$started" ]] && pgrep -P "$pid"
}

start_hub() { # SCRIPT ARGUMENTS...
  ! hub_pid >/dev/null 2>&1 || { echo "already up; run down first" >&2 && exit 4; }
  mkdir -p "$LAB"
  unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$1" _hub "${@:2}" </dev/null >"$LAB/hub.log" 2>&1 &
  echo "$! $(cut -d' ' -f22 /proc/$!/stat)" >"$LAB/pid"
  retry 5 hub_pid
}

stop_hub() { # the kernel ends everything in a PID namespace with its first process; mounts and links go with it
  local pid
  if pid=$(hub_pid 2>/dev/null); then
    kill -KILL "$pid"
    retry 60 test ! -e "/proc/$pid"
  fi
  rm -f "$LAB/pid"
}

shape() { # RATE DEVICE [NAMESPACE]; only what leaves a device is shaped, so a link needs it at both ends
  tc ${3:+-n "$3"} qdisc replace dev "$2" root tbf rate "$1mbit" burst 128kb latency 50ms
}

add_bridge() { # ADDRESS
  ip link set lo up
  ip link add br0 type bridge
  ip addr add "$1/24" dev br0
  ip link set br0 up
}

add_host() { # NAME INDEX ADDRESS; its port on the bridge is vINDEX
  ip netns add "$1"
  ip link add "v$2" type veth peer name eth0 netns "$1"
  ip link set "v$2" master br0 up
  ip -n "$1" link set lo up
  ip -n "$1" addr add "$3/24" dev eth0
  ip -n "$1" link set eth0 up
}
