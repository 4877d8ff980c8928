package lab.queues;

import lab.Faults;
import lab.Truth;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

@Component
@Profile("worker")
class Worker {
  private final JdbcClient database;
  private final Faults faults;

  Worker(JdbcClient database, Faults faults) {
    this.database = database;
    this.faults = faults;
  }

  @RabbitListener(queues = "receipts")
  void sendReceipt(String id) {
    Truth.countJob("receipts", id, () -> handle("receipts", Integer.parseInt(id)));
  }

  @KafkaListener(topics = "shipments", groupId = "worker")
  void ship(String id) {
    Truth.countJob("shipments", id, () -> handle("shipments", Integer.parseInt(id)));
  }

  private void handle(String job, int id) {
    database.sql("SELECT id FROM orders WHERE id = ?").param(id).query().listOfRows();
    faults.apply(job, id);
    database.sql("INSERT INTO finished_jobs (job, id) VALUES (?, ?)").params(job, id).update();
  }
}
