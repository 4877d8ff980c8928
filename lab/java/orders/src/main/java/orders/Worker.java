package orders;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.UUID;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.client.RestClient;

@Component
@Profile("worker")
class Worker {
  record Order(int id, int quantity) {}

  record Price(Integer cents) {}

  record Quote(Price price, boolean creditApproved, String note) {}

  private final ObjectMapper json;
  private final JdbcClient database;
  private final TransactionTemplate transaction;
  private final RestClient catalog;

  Worker(
      ObjectMapper json,
      JdbcClient database,
      TransactionTemplate transaction,
      @Value("${catalog.url}") String catalogUrl) {
    this.json = json;
    this.database = database;
    this.transaction = transaction;
    var requests = new SimpleClientHttpRequestFactory();
    requests.setReadTimeout(1000);
    catalog = RestClient.builder().baseUrl(catalogUrl).requestFactory(requests).build();
  }

  /** The name and the value are what the broker says about this delivery. */
  void handle(String body, String name, Object value) {
    Order order = readOrder(body);
    String delivery = UUID.randomUUID().toString();
    long now = System.currentTimeMillis();
    printTruth(Map.of("delivery", delivery, "order", order.id(), "at", now, name, value));
    boolean ok = false;
    try {
      book(order, delivery);
      ok = true;
    } finally {
      printTruth(Map.of("delivery", delivery, "ok", ok));
    }
  }

  private void book(Order order, String delivery) {
    if (order.quantity() < 1) throw new IllegalArgumentException("quantity must be positive");
    Quote quote = catalog.get().uri("/quotes/{id}", order.id()).retrieve().body(Quote.class);
    int cents = quote.price().cents() * order.quantity();
    transaction.executeWithoutResult(
        status -> {
          database
              .sql("INSERT INTO bookings (order_id, delivery, cents, note) VALUES (?, ?, ?, ?)")
              .params(order.id(), delivery, cents, quote.note())
              .update();
          if (!quote.creditApproved()) throw new IllegalStateException("credit check is pending");
          database
              .sql("INSERT INTO stock_moves (order_id, quantity, note) VALUES (?, ?, ?)")
              .params(order.id(), order.quantity(), quote.note())
              .update();
        });
    catalog.get().uri("/shipping-dates/{id}", order.id()).retrieve().body(String.class);
  }

  private Order readOrder(String body) {
    try {
      return json.readValue(body, Order.class);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void printTruth(Map<String, Object> line) {
    System.out.println("truth " + json.valueToTree(line));
  }
}
