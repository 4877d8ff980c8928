package lab.queues;

import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** On both brokers, a message is delivered three times at most, and then dead-lettered. */
@Configuration
@Profile("queues")
class Queues {
  @Bean
  Declarables declareQueues() {
    return new Declarables(
        QueueBuilder.durable("receipts")
            .quorum()
            .deliveryLimit(2)
            .deadLetterExchange("")
            .deadLetterRoutingKey("receipts.dlq")
            .build(),
        QueueBuilder.durable("receipts.dlq").build());
  }

  @Bean
  KafkaAdmin.NewTopics declareTopics() {
    return new KafkaAdmin.NewTopics(
        new NewTopic("shipments", 2, (short) 1), new NewTopic("shipments-dlt", 2, (short) 1));
  }

  @Bean
  DefaultErrorHandler handleKafkaErrors(KafkaTemplate<?, ?> kafka) {
    return new DefaultErrorHandler(
        new DeadLetterPublishingRecoverer(kafka), new FixedBackOff(100, 2));
  }
}
