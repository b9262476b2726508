#!/bin/bash
# Hosts on shaped links, inside private net/mount/PID namespaces with no route out. Needs root. Rates are in Mbit/s.
#   netns-lab.sh install
#   netns-lab.sh up [N]             host1 to hostN (default 4), each with $NICS (1) links of $RATE (400); a rail has
#                                   $LEAVES (1 or 2) bridges, and the later half of the hosts hang from the second
#   netns-lab.sh exec CMD...        run CMD on the login host
#   netns-lab.sh ssh HOST CMD       under exec only: what --ssh-command takes in place of ssh; HOST may be an address
#   netns-lab.sh slow I RATE [NIC]  shape host I's link on ethNIC (default 0)
#   netns-lab.sh uplink RATE        shape the links between the bridges, which otherwise carry all hosts at once
#   netns-lab.sh flap I [NIC]       take the link down for a moment
#   netns-lab.sh corrupt I J        change a float in each large packet that host I receives from host J
#   netns-lab.sh cut I J [BYTES]    drop the packets that host I receives from host J on eth0, if longer than BYTES
#   netns-lab.sh route              route between the rails; each host then sends from a NIC's address through that NIC
#   netns-lab.sh heal [I [NIC]]     give one link, or every link, its first rate; and stop harming those hosts' packets
#   netns-lab.sh down
set -euo pipefail
SELF=$(readlink -f "$0")
export LAB=${LAB:-${TMPDIR:-/tmp}/fabricgate-lab/netns}
# shellcheck source=tests/labs/lab.sh
source "$(dirname "$SELF")/lab.sh"

in_hub() { nsenter -t "$(hub_pid)" -n -m -u -p --wdns="$PWD" "$@"; }
load_plan() { read -r hosts nics leaves rate </run/plan; }

_slow() { # I RATE [NIC]
  shape "$2" "eth${3:-0}" "host$1"
  shape "$2" "v$1-${3:-0}"
}

_uplink() { # RATE
  local nic
  load_plan
  ((leaves == 2)) || { echo "this lab has one bridge a rail; start it with LEAVES=2" >&2 && exit 4; }
  for ((nic = 0; nic < nics; nic++)); do
    shape "$1" "up$nic-0"
    shape "$1" "up$nic-1"
  done
}

_flap() { # I [NIC]
  printf 'link set v%s %s\n' "$1-${2:-0}" down "$1-${2:-0}" up | ip -batch -
}

harm() { # I J BYTES ACTION
  ip netns exec "host$1" nft -f - <<RULES
table ip lab {
  chain input {
    type filter hook input priority 0
    ip saddr 10.81.0.$2 meta l4proto tcp meta length > $3 $4
  }
}
RULES
}

_corrupt() { # I J; nothing notices, because the kernel checks no checksums on a veth link
  # Change a word only if it has the exponent of a test value. A broken libfabric header would end the connection.
  harm "$1" "$2" 1000 "@th,1624,8 0x40-0x4b @th,1600,16 set 0x4141"
}

_cut() { harm "$1" "$2" "${3:-0}" drop; }

_route() {
  local i nic
  load_plan
  sysctl -qw net.ipv4.ip_forward=1
  for ((nic = 0; nic < nics; nic++)); do
    ip addr add "10.81.$nic.254/24" dev "br$nic-0"
    for ((i = 1; i <= hosts; i++)); do
      ip -n "host$i" -batch - <<ROUTES
rule add from 10.81.$nic.$i table 10$nic
route add 10.81.$nic.0/24 dev eth$nic table 10$nic
route add 10.81.0.0/16 via 10.81.$nic.254 dev eth$nic table 10$nic
ROUTES
    done
  done
}

shape_all() {
  local i nic
  for ((i = 1; i <= hosts; i++)); do
    for ((nic = 0; nic < nics; nic++)); do _slow "$i" "$rate" "$nic"; done
  done
  ((leaves == 1)) || _uplink $((hosts * rate))
}

_heal() { # [I [NIC]]
  local i
  load_plan
  for i in ${1:-$(seq "$hosts")}; do ip netns exec "host$i" nft flush ruleset; done
  if (($#)); then _slow "$1" "$rate" "${2:-0}"; else shape_all; fi
}

add_rail() { # NIC; each rail is a subnet of its own, so that the routes keep its traffic on it
  local leaf i
  ((leaves == 1)) || ip link add "up$1-0" type veth peer name "up$1-1"
  for ((leaf = 0; leaf < leaves; leaf++)); do
    ip link add "br$1-$leaf" up type bridge
    ((leaves == 1)) || ip link set "up$1-$leaf" master "br$1-$leaf" up
  done
  for ((i = 1; i <= hosts; i++)); do
    ip link add "v$i-$1" up master "br$1-$(((i - 1) * leaves / hosts))" type veth peer name "eth$1" netns "host$i"
    printf '%s\n' "link set lo up" "addr add 10.81.$1.$i/24 dev eth$1" "link set eth$1 up" | ip -n "host$i" -batch -
  done
}

_hub() { # HOSTS NICS LEAVES RATE; PID 1 of the lab
  local i
  hostname login
  mount -t tmpfs -o mode=755 tmpfs /run
  echo "$*" >/run/plan
  load_plan
  echo "nameserver 127.0.0.1" >/run/resolv.conf
  echo "127.0.0.1 localhost" >/run/hosts
  for ((i = 1; i <= hosts; i++)); do
    echo "10.81.0.$i host$i" >>/run/hosts
    ip netns add "host$i"
  done
  mount --bind /run/resolv.conf /etc/resolv.conf
  mount --bind /run/hosts /etc/hosts
  ip link set lo up
  for ((i = 0; i < nics; i++)); do add_rail "$i"; done
  shape_all
  touch /run/ready
  sleep infinity &
  wait
}

all_links_are_up() { in_hub test -e /run/ready && ! in_hub ip -all netns exec ip -br link show | grep DOWN; }

up() {
  local plan="${1:-4} ${NICS:-1} ${LEAVES:-1} ${RATE:-400}"
  [[ $plan =~ ^[1-9][0-9]?\ [1-8]\ [12]\ [1-9][0-9]*$ ]] ||
    { echo "N must be 1 to 99, NICS 1 to 8, LEAVES 1 or 2 and RATE a whole number, but they are $plan" >&2 && exit 4; }
  # shellcheck disable=SC2086
  start_hub "$SELF" $plan
  retry 60 all_links_are_up
}

reach() { # HOST CMD...
  set -- "${1/#10.81.0./host}" "${@:2}"
  [[ -e /run/netns/$1 ]] || { echo "ssh: connect to host $1 port 22: No route to host" >&2 && exit 255; }
  # shellcheck disable=SC2016
  exec ip netns exec "$1" unshare --uts sh -c 'hostname "$0"; exec sh -c "$*"' "$@"
}

command=${1:-}
shift || true
case $command in
install) install_packages iproute2 procps nftables ;;
up | _hub | _slow | _uplink | _flap | _corrupt | _cut | _route | _heal) "$command" "$@" ;;
down) stop_hub ;;
exec) in_hub "$@" ;;
ssh) reach "$@" ;;
slow | uplink | flap | corrupt | cut | route | heal) in_hub "$SELF" "_$command" "$@" ;;
*) sed -n 2,15p "$SELF" && exit 4 ;;
esac
