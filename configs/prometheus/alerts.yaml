# Alerts on the metrics of `fabricgate watch`, `run` and `localize`. See docs/guides/monitoring.md.
# The thresholds are in reference/links.yaml, and not repeated here: most alerts fire on a finding.
groups:
  - name: fabricgate
    rules:
      - alert: FabricLinkDown
        expr: fabricgate_link_up{command="watch"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.link }} of {{ $labels.node }} is down"
      - alert: FabricLinkFlapping
        expr: fabricgate_nic_findings{command="watch", id="link.flap", severity="error"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.nic }} of {{ $labels.node }} keeps going down"
      - alert: FabricDeviceFaulty
        expr: fabricgate_nic_findings{command="watch", id!~"link.flap|port.down", severity="error"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.nic }} of {{ $labels.node }} is faulty: see `fabricgate explain {{ $labels.id }}`"
      - alert: FabricDeviceDegrading
        expr: fabricgate_nic_findings{command="watch", id!="link.saturated", severity="warning"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.nic }} of {{ $labels.node }} may be failing: see `fabricgate explain {{ $labels.id }}`"
      - alert: FabricNodeLacksLinks
        expr: fabricgate_finding_occurrences{command="watch", id=~"expect.network|fabric.absent", severity="error"} > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} lacks links that it should have: see `fabricgate explain {{ $labels.id }}`"
      - alert: FabricCounterSaturated
        expr: fabricgate_link_saturated{command="watch"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.counter }} of {{ $labels.link }} on {{ $labels.node }} is stuck until it is cleared"
      - alert: FabricWatchBlind
        expr: fabricgate_verdict{command="watch", verdict=~"error|inconclusive"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "fabricgate cannot judge the links of {{ $labels.instance }}"
      - alert: FabricWatchStopped
        expr: time() - fabricgate_start_time_seconds{command="watch"} > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "fabricgate has made no reading on {{ $labels.instance }} for 15 minutes"
      - alert: FabricCheckFailed
        expr: fabricgate_check_verdict{command="run", verdict="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "the last run of {{ $labels.check }} failed"
      - alert: FabricNodeFaulty
        expr: fabricgate_localize_node{command="localize", class="faulty"} == 1
        labels: {severity: critical}
        annotations:
          summary: "localize found {{ $labels.node }} faulty"
