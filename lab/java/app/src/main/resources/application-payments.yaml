# This service has no database. The class has one name in Spring Boot 3 and another in Spring Boot 4.
spring.autoconfigure.exclude:
  - org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration
  - org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration
