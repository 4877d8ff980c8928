package lab.queues;

import lab.Order;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("shop & queues")
class JobsController {
  private final RabbitTemplate rabbit;
  private final KafkaTemplate<String, String> kafka;

  JobsController(RabbitTemplate rabbit, KafkaTemplate<String, String> kafka) {
    this.rabbit = rabbit;
    this.kafka = kafka;
  }

  @PostMapping("/receipts")
  @ResponseStatus(HttpStatus.ACCEPTED)
  void queueReceipt(@RequestBody Order order) {
    rabbit.convertAndSend("receipts", String.valueOf(order.id()));
  }

  @PostMapping("/shipments")
  @ResponseStatus(HttpStatus.ACCEPTED)
  void queueShipment(@RequestBody Order order) {
    kafka.send("shipments", "order-" + order.id(), String.valueOf(order.id()));
  }
}
