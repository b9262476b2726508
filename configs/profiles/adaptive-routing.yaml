# Rail-optimised and non-blocking. The switches route each packet by load, and load their own PFC and ECN on queue 3.
version: 1
fabric: roce
lossless-priority: 3
adaptive-routing: true
congestion-control: rtt-cc
rails: 8
rail-optimised: true
oversubscription: 1
