# For a scrape job named banditd, as in docs/monitoring.md.
groups:
  - name: banditd
    rules:
      - alert: BanditdAgentDown
        expr: up{job="banditd"} == 0 or absent(up{job="banditd"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: An agent cannot be scraped. Check that it runs, and the read key.
      - alert: BanditdStoreDown
        expr: banditd_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis is down, full or read-only.
      - alert: BanditdStoreCanEvict
        expr: max by (job) (banditd_store_can_evict) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis will drop keys when it is full. Set maxmemory-policy to noeviction.
      - alert: BanditdStoreEvicted
        expr: max by (job) (banditd_store_evicted) == 1
        labels: {severity: critical}
        annotations:
          summary: Redis has dropped keys, so rewards may be lost or counted twice. Set noeviction, and add memory.
      - alert: BanditdExperimentUnreadable
        expr: max by (job, experiment, reason) (banditd_experiment_unreadable) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An experiment cannot be read. Restore or delete a damaged one; upgrade the agents for a newer format.
      # An outage of the store would set off the next two as well.
      - alert: BanditdRequestsFailing
        expr: >-
          sum by (job) (rate(banditd_requests_total{status=~"5..", route!~"/healthz|/readyz|/metrics"}[5m]))
          / sum by (job) (rate(banditd_requests_total{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.01
          unless on (job) ALERTS{alertname="BanditdStoreDown", alertstate="firing"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests get a 5xx. See the agents' logs.
      - alert: BanditdChooseSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (job, le) (rate(banditd_request_duration_seconds_bucket{route="/choose"}[5m]))) > 0.1
          unless on (job) ALERTS{alertname="BanditdStoreDown", alertstate="firing"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of chooses take more than 100 ms. Check Redis's disk and the workers' CPU.
      # Only where the day before predicts 20 or more successes from this hour's decisions.
      - alert: BanditdSuccessesStopped
        expr: >-
          sum by (job, experiment) (max by (job, experiment, arm) (increase(banditd_arm_decisions_total[1h])))
          * sum by (job, experiment) (increase(banditd_arm_successes_total[1d]))
          / sum by (job, experiment) (increase(banditd_arm_decisions_total[1d])) >= 20
          and sum by (job, experiment) (increase(banditd_arm_successes_total[1h])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An experiment still has traffic, but its successes have stopped. Check the calls to observe.
      # The range bridges missed scrapes. seed_reads_clock is about a choice of settings, not a fault,
      # and a daily cycle is enough for rate_shifted, which is better heard of once, as an event.
      - alert: BanditdExperimentWarning
        expr: >-
          max by (job, experiment, code)
          (max_over_time(banditd_experiment_warning{code!~"seed_reads_clock|rate_shifted"}[5m])) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An experiment has had a warning for half an hour. The dashboard and banditd show say what to do.
      - alert: BanditdMetricsTruncated
        expr: max by (job) (banditd_experiments_truncated) == 1 or max by (job) (banditd_experiments_left_out)
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Some experiments do not fit in a scrape, so no alert watches them.
