package orders;

import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.stereotype.Component;
import org.springframework.util.backoff.FixedBackOff;

/** Spring tries an order twice, and then publishes it to the dead-letter topic. */
@Configuration
@Profile("kafka")
class KafkaOrders {
  @Bean
  KafkaAdmin.NewTopics declareTopics() {
    return new KafkaAdmin.NewTopics(
        new NewTopic("orders", 8, (short) 1), new NewTopic("orders-dlt", 8, (short) 1));
  }

  @Bean
  DefaultErrorHandler handleErrors(KafkaTemplate<?, ?> kafka) {
    var handler =
        new DefaultErrorHandler(new DeadLetterPublishingRecoverer(kafka), new FixedBackOff(50, 1));
    handler.setResetStateOnExceptionChange(false);
    handler.setSeekAfterError(false);
    return handler;
  }

  @Bean
  Shop.Sender sendToKafka(KafkaTemplate<String, String> kafka) {
    return order -> kafka.send("orders", Integer.toString(order.hashCode()), order).join();
  }

  @Component
  @Profile("kafka & worker")
  record Listener(Worker worker) {
    @KafkaListener(topics = "orders", groupId = "worker")
    public void receive(ConsumerRecord<String, String> record) {
      worker.handle(record.value(), "position", record.partition() + "-" + record.offset());
    }
  }
}
