# For `promtool test rules`. Each alert has a case that fires beside one that must not.
rule_files: [../../share/prometheus/ibweave-alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'infiniband_node_info{guid="s",type="switch"}', values: 1x70}
      - {series: 'infiniband_node_info{guid="h",type="adapter"}', values: 1x70}
      - {series: 'infiniband_node_up{guid="s"}', values: 1x70}
      - {series: 'infiniband_node_up{guid="h"}', values: 1x70}
      - {series: 'infiniband_port_info{guid="s",port="1",node="leaf",peer_guid="h",peer_node="host",peer_port="1"}', values: 1x70}
      - {series: 'infiniband_port_info{guid="s",port="2",node="leaf",peer_guid="t",peer_node="spine",peer_port="7"}', values: 1x70}
      - {series: 'infiniband_port_info{guid="h",port="1",node="host",peer_guid="s",peer_node="leaf",peer_port="1"}', values: 1x70}
      - {series: 'infiniband_port_up{guid="s",port="1"}', values: 1x4 0x65}
      - {series: 'infiniband_port_up{guid="h",port="1"}', values: 1x4 0x65}
      - {series: 'infiniband_port_up{guid="s",port="2"}', values: 1x8 0 1x60}
      - {series: 'infiniband_port_link_downed_total{guid="s",port="1"}', values: 9x10 0x10 1x48}
      - {series: 'infiniband_port_link_downed_total{guid="s",port="2"}', values: 0x9 1x4 2x4 3x50}
      - {series: 'infiniband_port_errors_total{guid="s",port="1",kind="symbol_errors"}', values: 500x20 0x49}
      - {series: 'infiniband_port_errors_total{guid="s",port="2",kind="symbol_errors"}', values: 0+3x70}
      - {series: 'infiniband_port_errors_total{guid="s",port="2",kind="rcv_switch_relay_errors"}', values: 0+3x70}
      - {series: 'infiniband_port_rate_bytes_per_second{guid="s",port="1"}', values: 0x70}
      - {series: 'infiniband_port_rate_bytes_per_second{guid="s",port="2"}', values: 25x70}
      - {series: 'infiniband_port_supported_rate_bytes_per_second{guid="s",port="1"}', values: 100x70}
      - {series: 'infiniband_port_supported_rate_bytes_per_second{guid="s",port="2"}', values: 100x70}
      - {series: 'infiniband_port_counter_saturated{guid="s",port="2",kind="link_downed"}', values: 1x70}
      - {series: 'infiniband_findings{kind="slow_link",severity="warning"}', values: 1x70}
      - {series: 'infiniband_findings{kind="congested_link",severity="warning"}', values: 4x70}
      - {series: 'infiniband_findings{kind="no_master",severity="error"}', values: 0x70}
      - {series: 'infiniband_findings{kind="link_down",severity="error"}', values: 2x70}
    alert_rule_test:
      - alertname: InfinibandFabricFault
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, kind: link_down}
            exp_annotations: {summary: "2 finding(s) of link_down: see the monitor's page"}
      - {alertname: InfinibandLinkDown, eval_time: 9m}
      - alertname: InfinibandLinkDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, port: 1, node: leaf, peer_node: host, peer_port: 1}
            exp_annotations: {summary: "leaf:1 to host:1 is down"}
      - {alertname: InfinibandLinkFlapping, eval_time: 18m}
      - alertname: InfinibandLinkFlapping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, port: 2, node: leaf, peer_node: spine, peer_port: 7}
            exp_annotations: {summary: "leaf:2 to spine:7 keeps going down"}
      - alertname: InfinibandLinkErrors
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, port: 2, node: leaf, peer_node: spine, peer_port: 7, kind: symbol_errors}
            exp_annotations: {summary: "leaf:2 keeps counting symbol_errors"}
      - alertname: InfinibandLinkSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, port: 2, node: leaf, peer_node: spine, peer_port: 7}
            exp_annotations: {summary: "leaf:2 runs below what both ends support"}
      - {alertname: InfinibandCongestion, eval_time: 20m}
      - alertname: InfinibandCongestion
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, kind: congested_link}
            exp_annotations: {summary: "4 port(s) wait to send for over a tenth of the time"}
      - {alertname: InfinibandCounterStuck, eval_time: 30m}
      - alertname: InfinibandCounterStuck
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, guid: s, port: 2, node: leaf, kind: link_downed}
            exp_annotations: {summary: "link_downed of leaf:2 is stuck at its limit"}

  - interval: 1m
    input_series:
      - {series: 'up{job="ibweave",instance="a"}', values: 0x20}
      - {series: 'up{job="other",instance="b"}', values: 0x20}
      - {series: 'infiniband_monitor_round_success{instance="stuck"}', values: 1x20}
      - {series: 'infiniband_monitor_round_age_seconds{instance="stuck"}', values: 0+60x20}
      - {series: 'infiniband_monitor_interval_seconds{instance="stuck"}', values: 10x20}
      - {series: 'infiniband_monitor_round_success{instance="cut"}', values: 0x20}
      - {series: 'infiniband_monitor_round_success{instance="well"}', values: 1x20}
      - {series: 'infiniband_monitor_round_age_seconds{instance="well"}', values: 9x20}
      - {series: 'infiniband_monitor_interval_seconds{instance="well"}', values: 10x20}
      - {series: 'infiniband_sm_fabric_up{instance="a"}', values: 0x20}
      - {series: 'infiniband_sm_fabric_up{instance="b"}', values: 1x20}
      - {series: 'infiniband_sa_requests_dropped_total{instance="a"}', values: 0+9x20}
      - {series: 'infiniband_sa_requests_dropped_total{instance="b"}', values: 9x20}
    alert_rule_test:
      - alertname: IbweaveUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: ibweave, instance: a}
            exp_annotations: {summary: a cannot be scraped}
      - alertname: IbweaveMonitorBlind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: stuck is not reading its fabric}
          - exp_labels: {severity: critical, instance: cut}
            exp_annotations: {summary: cut is not reading its fabric}
      - alertname: IbweaveFabricNotUp
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The master at a leaves ports down: see `ibweave ctl status`"}
      - alertname: IbweaveSaDropping
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: The SA at a drops requests}
