# A rail-optimised, non-blocking fabric with ECMP over the spines, and with PFC and ECN set by hand.
version: 1
fabric: roce
lossless-priority: 3
dscp: 26
adaptive-routing: false
congestion-control: dcqcn
rail-optimised: true
oversubscription: 1
