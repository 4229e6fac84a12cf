# Alerts on the metrics of `ibweave monitor` and `ibweave sm --listen`.
# The scrape jobs' names must start with "ibweave".
groups:
  - name: ibweave-fabric
    rules:
      - alert: InfinibandFabricFault
        expr: infiniband_findings{severity="error"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} finding(s) of {{ $labels.kind }}: see the monitor's page"

      # A link's two ends go down together, so only switches' ports are looked at.
      - alert: InfinibandLinkDown
        expr: |
          (infiniband_port_up == 0 and on (instance, guid)
            (infiniband_node_up == 1 and on (instance, guid) infiniband_node_info{type="switch"}))
          * on (instance, guid, port) group_left (node, peer_node, peer_port)
            infiniband_port_info{peer_guid!=""}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}:{{ $labels.port }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is down"

      - alert: InfinibandLinkFlapping
        expr: |
          (increase(infiniband_port_link_downed_total[30m]) > 2.5)
          * on (instance, guid, port) group_left (node, peer_node, peer_port) infiniband_port_info
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}:{{ $labels.port }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} keeps going down"

      - alert: InfinibandLinkErrors
        expr: |
          (rate(infiniband_port_errors_total{kind=~"symbol_errors|link_error_recoveries|rcv_errors|local_link_integrity_errors|excessive_buffer_overrun_errors"}[5m]) > 0)
          * on (instance, guid, port) group_left (node, peer_node, peer_port) infiniband_port_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}:{{ $labels.port }} keeps counting {{ $labels.kind }}"

      # Silent where the whole fabric is held back on purpose.
      - alert: InfinibandLinkSlow
        expr: |
          ((infiniband_port_rate_bytes_per_second > 0) < infiniband_port_supported_rate_bytes_per_second
            and on (instance) infiniband_findings{kind="slow_link"} > 0)
          * on (instance, guid, port) group_left (node, peer_node, peer_port) infiniband_port_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }}:{{ $labels.port }} runs below what both ends support"

      - alert: InfinibandCongestion
        expr: infiniband_findings{kind="congested_link"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} port(s) wait to send for over a tenth of the time"

      - alert: InfinibandCounterStuck
        expr: |
          infiniband_port_counter_saturated
          * on (instance, guid, port) group_left (node) infiniband_port_info
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} of {{ $labels.node }}:{{ $labels.port }} is stuck at its limit"

  - name: ibweave-itself
    rules:
      - alert: IbweaveUnreachable
        expr: up{job=~"ibweave.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

      - alert: IbweaveMonitorBlind
        expr: |
          infiniband_monitor_round_success == 0
          or infiniband_monitor_round_age_seconds > 3 * infiniband_monitor_interval_seconds + 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not reading its fabric"

      - alert: IbweaveFabricNotUp
        expr: infiniband_sm_fabric_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The master at {{ $labels.instance }} leaves ports down: see `ibweave ctl status`"

      - alert: IbweaveSaDropping
        expr: rate(infiniband_sa_requests_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The SA at {{ $labels.instance }} drops requests"
