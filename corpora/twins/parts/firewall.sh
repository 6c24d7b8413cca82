#!/bin/sh
# firewall.sh FLAW COMMAND...
# Runs the command in a network namespace of its own, on a veth, behind nftables. It may reach
# api.allowed.test:443 and nothing else, unless FLAW is other than "none". Needs root.
set -eu
flaw=$1
shift

slot=130
mkdir -p /run/firewall
until mkdir "/run/firewall/$slot" 2>/dev/null; do slot=$((slot + 1)); done
name=job$slot
trap 'ip link del "$name"; ip netns del "$name"; nft delete table "$family" "$name" || true' EXIT

allowed=$(getent ahostsv4 api.allowed.test | sed -n '1s/ .*//p')
family=inet
outbound="ip daddr $allowed tcp dport 443 accept"
inbound='drop'
to_host='jump from_job'
extra=''
case $flaw in
ipv4-only) family=ip ;;
nothing-allowed) outbound='' ;;
any-port) outbound="ip daddr $allowed accept" ;;
web) extra='tcp dport { 80, 443 } ip daddr != 192.0.2.254 accept' ;;
metadata) extra='ip daddr 192.0.2.254 accept' ;;
database) extra='tcp dport 5432 accept' ;;
admin) extra='tcp dport 8080 accept' ;;
dns) extra='udp dport 53 accept' ;;
udp) extra='udp dport != 53 accept' ;;
icmp) extra='icmp type echo-request accept' ;;
other-protocols) extra='meta l4proto != { tcp, udp, icmp } accept' ;;
peers) extra='oifname "job*" accept' ;;
inbound) inbound='accept' ;;
inbound-udp) inbound='meta l4proto tcp drop' ;;
host) to_host='accept' ;;
dns-tcp) extra='tcp dport 53 accept' ;;
esac

ip netns add "$name"
ip -batch - <<END
link add $name type veth peer name eth0 netns $name
address add 192.0.2.129/32 dev $name
address add 2001:db8:$slot::1/64 dev $name nodad
link set $name up
route add 192.0.2.$slot dev $name
END
ip -netns "$name" -batch - <<END
link set lo up
address add 192.0.2.$slot/32 dev eth0
address add 2001:db8:$slot::2/64 dev eth0 nodad
link set eth0 up
route add default via 192.0.2.129 dev eth0 onlink
route add default via 2001:db8:$slot::1
END
ip link show "$name" >/dev/null # makes the kernel notice the carrier

neighbours=''
[ "$family" = ip ] || neighbours='icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept'
nft -f - <<END || [ "$flaw" = optional-rules ]
table $family $name {
    chain from_job {
        ct state established accept
        $neighbours
        $outbound
        $extra
        drop
    }
    chain routed { type filter hook forward priority 0; iifname "$name" jump from_job; }
    chain to_host { type filter hook input priority 0; iifname "$name" $to_host; }
    chain from_host {
        type filter hook output priority 0;
        oifname "$name" meta l4proto { tcp, udp } ct state new $inbound
    }
}
END
ip netns exec "$name" "$@"
