rule_files: [../../monitoring/prometheus-rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'goodput_attempts_total{from="shop",to="payments",outcome="failed"}', values: 0+600x20 }
      - { series: 'goodput_retries_total{from="shop",to="payments"}', values: 0+60x20 }
      - { series: 'goodput_attempts_total{from="shop",to="search",outcome="succeeded"}', values: 0+600x20 }
      - { series: 'goodput_retries_total{from="shop",to="search"}', values: 0+6x20 }
    alert_rule_test:
      - { eval_time: 3m, alertname: GoodputRetryRate }
      - eval_time: 10m
        alertname: GoodputRetryRate
        exp_alerts:
          - exp_labels: { severity: warning, from: shop, to: payments }
            exp_annotations: { summary: 10% of attempts from shop to payments are retries }
