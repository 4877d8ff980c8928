package lab.shop;

import java.util.UUID;
import lab.Truth;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
@Profile("schedules")
class Schedules {
  private final JdbcClient database;

  Schedules(JdbcClient database) {
    this.database = database;
  }

  /** The outbox is always empty, so a poll is not a job. */
  @Scheduled(fixedDelay = 500)
  void pollOutbox() {
    database.sql("SELECT id FROM outbox ORDER BY id LIMIT 10").query().listOfRows();
  }

  @Scheduled(cron = "*/5 * * * * *")
  void releaseStock() {
    Truth.countJob(
        "release stock", UUID.randomUUID(), database.sql("UPDATE stock SET held = 0")::update);
  }
}
