# The design of small-fabric/: two rails, with PFC and ECN set by hand.
version: 1
fabric: roce
lossless-priority: 3
mtu: 9216
congestion-control: dcqcn
adaptive-routing: false
rails: 2
rail-optimised: true
oversubscription: 1
