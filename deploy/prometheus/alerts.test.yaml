# promtool test rules alerts.test.yaml: each alert is quiet at first, and fires after its fault.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="banditd"}'
        values: 1x5 0x5
    alert_rule_test:
      - {alertname: BanditdAgentDown, eval_time: 7m}
      - alertname: BanditdAgentDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: banditd}
            exp_annotations:
              summary: An agent cannot be scraped. Check that it runs, and the read key.
  - interval: 1m
    input_series:
      - series: 'banditd_store_up{job="banditd"}'
        values: 1x5 0x5
    alert_rule_test:
      - {alertname: BanditdStoreDown, eval_time: 6m}
      - alertname: BanditdStoreDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: banditd}
            exp_annotations:
              summary: Redis is down, full or read-only.
  - interval: 1m
    input_series:
      - series: 'banditd_requests_total{job="banditd", route="/choose", status="200"}'
        values: 0+1000x40
      - series: 'banditd_requests_total{job="banditd", route="/choose", status="503"}'
        values: 0+1x20 100+100x19
      - series: 'banditd_requests_total{job="banditd", route="/readyz", status="503"}'
        values: 0+100x40
    alert_rule_test:
      - {alertname: BanditdRequestsFailing, eval_time: 20m}
      - alertname: BanditdRequestsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, job: banditd}
            exp_annotations:
              summary: Over 1% of requests get a 5xx. See the agents' logs.
  - interval: 1m
    input_series:
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="0.1"}'
        values: 0+100x20 2090+90x19
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="0.25"}'
        values: 0+100x40
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="+Inf"}'
        values: 0+100x40
    alert_rule_test:
      - {alertname: BanditdChooseSlow, eval_time: 20m}
      - alertname: BanditdChooseSlow
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, job: banditd}
            exp_annotations:
              summary: Over 1% of chooses take more than 100 ms. Check Redis's disk and the workers' CPU.
  - interval: 1m
    input_series:
      - series: 'banditd_arm_decisions_total{job="banditd", experiment="busy", arm="a"}'
        values: 0+100x240
      - series: 'banditd_arm_successes_total{job="banditd", experiment="busy", arm="a"}'
        values: 0+5x120 600x119
      - series: 'banditd_arm_decisions_total{job="banditd", experiment="rare", arm="a"}'
        values: 0+100x240
      - series: 'banditd_arm_successes_total{job="banditd", experiment="rare", arm="a"}'
        values: 0x60 1x179
    alert_rule_test:
      - {alertname: BanditdSuccessesStopped, eval_time: 170m}
      - alertname: BanditdSuccessesStopped
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning, job: banditd, experiment: busy}
            exp_annotations:
              summary: An experiment still has traffic, but its successes have stopped. Check the calls to observe.
  - interval: 1m
    input_series:
      - series: 'banditd_experiments_truncated{job="banditd"}'
        values: 0x10 1x70
    alert_rule_test:
      - {alertname: BanditdMetricsTruncated, eval_time: 60m}
      - alertname: BanditdMetricsTruncated
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: info, job: banditd}
            exp_annotations:
              summary: Some experiments do not fit in a scrape, so no alert watches them.
  # Scrapes run out of time for the verdicts, each at another name.
  - interval: 1m
    input_series:
      - series: 'banditd_experiments_truncated{job="banditd"}'
        values: 0x80
      - series: 'banditd_experiments_left_out{job="banditd", cursor="m"}'
        values: _x10 1x30 stale
      - series: 'banditd_experiments_left_out{job="banditd", cursor="n"}'
        values: _x41 1x39
    alert_rule_test:
      - {alertname: BanditdMetricsTruncated, eval_time: 60m}
      - alertname: BanditdMetricsTruncated
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: info, job: banditd}
            exp_annotations:
              summary: Some experiments do not fit in a scrape, so no alert watches them.
  # One warning lasts through two missed scrapes, and is mended at minute 60. Another is brief.
  - interval: 1m
    input_series:
      - series: 'banditd_experiment_warning{job="banditd", instance="a", experiment="e", code="no_rewards"}'
        values: _x10 1x9 stale _ 1x37 stale
      - series: 'banditd_experiment_warning{job="banditd", instance="b", experiment="e", code="no_rewards"}'
        values: _x30 1x29 stale
      - series: 'banditd_experiment_warning{job="banditd", instance="a", experiment="brief", code="late_rewards"}'
        values: _x10 1x20 stale
      - series: 'banditd_experiment_warning{job="banditd", instance="a", experiment="e", code="seed_reads_clock"}'
        values: 1x80
    alert_rule_test:
      - {alertname: BanditdExperimentWarning, eval_time: 39m}
      - alertname: BanditdExperimentWarning
        eval_time: 41m
        exp_alerts:
          - exp_labels: {severity: warning, job: banditd, experiment: e, code: no_rewards}
            exp_annotations:
              summary: An experiment has had a warning for half an hour. The dashboard and banditd show say what to do.
      - {alertname: BanditdExperimentWarning, eval_time: 66m}
  # Redis is down from minute 20 to minute 100: one alert, and no other during or after it.
  - interval: 1m
    input_series:
      - series: 'up{job="banditd"}'
        values: 1x120
      - series: 'banditd_store_up{job="banditd"}'
        values: 1x19 0x79 1x20
      - series: 'banditd_experiments_truncated{job="banditd"}'
        values: 0x120
      - series: 'banditd_requests_total{job="banditd", route="/choose", status="200"}'
        values: 0+100x19 1900x79 2000+100x20
      - series: 'banditd_requests_total{job="banditd", route="/choose", status="503"}'
        values: 0x19 100+100x79 8000x20
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="0.1"}'
        values: 0+100x19 1900x79 2000+100x20
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="2.5"}'
        values: 0+100x120
      - series: 'banditd_request_duration_seconds_bucket{job="banditd", route="/choose", le="+Inf"}'
        values: 0+100x120
      - series: 'banditd_arm_decisions_total{job="banditd", experiment="busy", arm="a"}'
        values: 0+100x19 stale _x79 2000+100x20
      - series: 'banditd_arm_successes_total{job="banditd", experiment="busy", arm="a"}'
        values: 0+5x19 stale _x79 100+5x20
    promql_expr_test:
      - expr: count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 120m
        exp_samples:
          - {labels: '{alertname="BanditdStoreDown"}', value: 1}
  - interval: 1m
    input_series:
      - series: 'banditd_experiment_unreadable{job="banditd", instance="a", experiment="e", reason="damaged"}'
        values: _x10 1x20
      - series: 'banditd_experiment_unreadable{job="banditd", instance="b", experiment="e", reason="damaged"}'
        values: _x10 1x20
    alert_rule_test:
      - {alertname: BanditdExperimentUnreadable, eval_time: 12m}
      - alertname: BanditdExperimentUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: banditd, experiment: e, reason: damaged}
            exp_annotations:
              summary: An experiment cannot be read. Restore or delete a damaged one; upgrade the agents for a newer format.
  - interval: 1m
    input_series:
      - series: 'banditd_store_can_evict{job="banditd"}'
        values: 0x9 1x30
      - series: 'banditd_store_evicted{job="banditd"}'
        values: 0x29 1x10
    alert_rule_test:
      - {alertname: BanditdStoreCanEvict, eval_time: 12m}
      - alertname: BanditdStoreCanEvict
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: banditd}
            exp_annotations:
              summary: Redis will drop keys when it is full. Set maxmemory-policy to noeviction.
      - {alertname: BanditdStoreEvicted, eval_time: 29m}
      - alertname: BanditdStoreEvicted
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: banditd}
            exp_annotations:
              summary: Redis has dropped keys, so rewards may be lost or counted twice. Set noeviction, and add memory.
