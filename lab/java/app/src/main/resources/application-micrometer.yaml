management.tracing.sampling.probability: 1.0
spring:
  kafka:
    template.observation-enabled: true
    listener.observation-enabled: true
  rabbitmq:
    template.observation-enabled: true
    listener.simple.observation-enabled: true
---
spring.config.activate.on-profile: boot-3
management:
  otlp.tracing.endpoint: ${OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces
  tracing.opentelemetry.export.schedule-delay: 200ms
---
spring.config.activate.on-profile: boot-4
management:
  opentelemetry.tracing.export:
    otlp.endpoint: ${OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces
    schedule-delay: 200ms
  # The starter also pushes metrics unless it is told not to.
  otlp.metrics.export.enabled: false
