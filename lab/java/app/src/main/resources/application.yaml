server.address: 127.0.0.1
spring:
  main.banner-mode: "off"
  mvc.servlet.load-on-startup: 1
  datasource.hikari:
    maximum-pool-size: 8
    data-source-properties.options: -c statement_timeout=${lab.statement-timeout:20s}
  kafka.consumer.auto-offset-reset: earliest
management:
  endpoints.web.exposure.include: health,prometheus
  endpoint.health.probes.enabled: true
  # Most scenarios start no broker.
  health.rabbit.enabled: false
resilience4j:
  retry.instances.payments:
    max-attempts: 3
    wait-duration: 200ms
  bulkhead.instances.invoices.max-concurrent-calls: 2
  circuitbreaker:
    configs.default:
      sliding-window-size: 4
      minimum-number-of-calls: 4
      wait-duration-in-open-state: 3s
      permitted-number-of-calls-in-half-open-state: 1
    instances:
      credit.base-config: default
      offers.base-config: default
