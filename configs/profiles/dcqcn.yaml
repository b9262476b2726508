# Rail-optimised and non-blocking, with flows hashed over the spines, and PFC and ECN set by hand.
version: 1
fabric: roce
lossless-priority: 3
dscp: 26
adaptive-routing: false
congestion-control: dcqcn
rail-optimised: true
oversubscription: 1
