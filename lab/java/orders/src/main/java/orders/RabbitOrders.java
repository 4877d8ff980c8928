package orders;

import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Component;

/** Spring tries an order twice and then rejects it, and RabbitMQ dead-letters it. */
@Configuration
@Profile("rabbitmq")
class RabbitOrders {
  @Bean
  Declarables declareQueues() {
    return new Declarables(
        QueueBuilder.durable("orders")
            .quorum()
            .deadLetterExchange("")
            .deadLetterRoutingKey("orders.dlq")
            .overflow(QueueBuilder.Overflow.rejectPublish)
            .withArgument("x-dead-letter-strategy", "at-least-once")
            .build(),
        QueueBuilder.durable("orders.dlq").quorum().build());
  }

  @Bean
  Shop.Sender sendToRabbit(RabbitTemplate rabbit) {
    return order ->
        rabbit.invoke(
            channel -> {
              channel.convertAndSend("orders", order);
              channel.waitForConfirmsOrDie(30_000);
              return null;
            });
  }

  @Component
  @Profile("rabbitmq & worker")
  record Listener(Worker worker) {
    @RabbitListener(queues = "orders")
    public void receive(String order, @Header(AmqpHeaders.REDELIVERED) boolean redelivered) {
      worker.handle(order, "redelivered", redelivered);
    }
  }
}
