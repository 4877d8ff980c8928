# For those who would rather alert from Prometheus. The last four watch Goodput itself, which it cannot do when it is down.
groups:
  - name: goodput
    rules:
      - alert: GoodputRetryRate
        expr: sum by (from, to) (rate(goodput_retries_total[5m])) / sum by (from, to) (rate(goodput_attempts_total[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of attempts from {{ $labels.from }} to {{ $labels.to }} are retries"
      - alert: GoodputExhausted
        expr: increase(goodput_exhausted_operations_total[1h]) > 10
        labels: { severity: warning }
        annotations: { summary: More than 10 operations retried in vain in the last hour }
      - alert: GoodputDuplicateEffect
        expr: increase(goodput_duplicate_effects_total[15m]) > 0
        labels: { severity: critical }
        annotations: { summary: "An effect was committed twice at {{ $labels.to }}" }
      - alert: GoodputFinding
        expr: goodput_findings{kind=~"metastable|layered_retries|breaker_open"} > 0
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "Goodput sees {{ $labels.kind }}" }
      - alert: GoodputDeadLetterDepth
        expr: goodput_dead_letters > 100
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.queue }} holds {{ $value }} dead letters" }
      - alert: GoodputDeadLetterAge
        expr: goodput_dead_letter_age_seconds > 3600
        labels: { severity: critical }
        annotations: { summary: "A dead letter in {{ $labels.queue }} is {{ $value | humanizeDuration }} old" }
      - alert: GoodputDown
        expr: absent(goodput_spans_total)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: Goodput cannot be scraped }
      - alert: GoodputCannotWrite
        expr: goodput_write_failing == 1
        for: 1m
        labels: { severity: critical }
        annotations: { summary: Goodput cannot write to its store }
      - alert: GoodputRefusing
        expr: rate(goodput_refusals_total{kind="overloaded"}[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Goodput is asking senders to wait }
      - alert: GoodputSilent
        expr: time() - (goodput_last_span_timestamp_seconds > 0) > 300
        labels: { severity: warning }
        annotations: { summary: No span has reached Goodput for five minutes }
