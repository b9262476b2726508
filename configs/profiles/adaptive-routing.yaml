# A rail-optimised, non-blocking fabric with adaptive routing. The switches route each packet by load, and enable PFC
# and ECN on queue 3 themselves.
version: 1
fabric: roce
lossless-priority: 3
adaptive-routing: true
congestion-control: rtt-cc
rails: 8
rail-optimised: true
oversubscription: 1
