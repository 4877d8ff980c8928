logging.level:
  root: error
  org.springframework.amqp.rabbit.retry: "off"
spring:
  main:
    banner-mode: "off"
  datasource.hikari:
    maximum-pool-size: 12
    data-source-properties.options: -c statement_timeout=1s
  rabbitmq:
    publisher-confirm-type: simple
    listener.simple:
      concurrency: 12
      prefetch: 4
      missing-queues-fatal: false
      retry: { enabled: true, max-attempts: 2, initial-interval: 50ms }
  kafka:
    consumer:
      auto-offset-reset: earliest
      properties.session.timeout.ms: 10000
    listener.concurrency: 8
