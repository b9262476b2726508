# One switch, with PFC and ECN set by hand on queue 3.
version: 1
fabric: roce
lossless-priority: 3
adaptive-routing: false
congestion-control: dcqcn
