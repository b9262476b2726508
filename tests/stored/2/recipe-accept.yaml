fabricgate:
  accept:
    name: pod-a
    stages: [alone, pairs, latency, scale]
    floors:
      alone: 400
      pairs: 330
      scale: {all_reduce: 320, alltoall: 40}
    max-latency: 50us
    soak: 1h
