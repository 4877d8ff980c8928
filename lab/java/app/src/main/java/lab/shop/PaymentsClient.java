package lab.shop;

import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.RetryRegistry;
import io.github.resilience4j.retry.annotation.Retry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import lab.Order;
import lab.Truth;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Service;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

@Service
@Profile("shop")
public class PaymentsClient {
  private final RestClient client;
  private final RestClient impatientClient;
  private final RestClient urlConnectionClient;
  private final Path registry;

  PaymentsClient(
      RestClient.Builder builder,
      RetryRegistry retries,
      @Value("${lab.directory}") String directory) {
    client = buildClient(builder, Duration.ofSeconds(25));
    impatientClient = buildClient(builder, Duration.ofSeconds(2));
    var urlConnections = new SimpleClientHttpRequestFactory();
    urlConnections.setReadTimeout(Duration.ofSeconds(2));
    urlConnectionClient = builder.clone().requestFactory(urlConnections).build();
    registry = Path.of(directory);
    retries.retry("payments").getEventPublisher().onRetry(event -> Truth.countRetry("payments"));
  }

  private static RestClient buildClient(RestClient.Builder builder, Duration timeout) {
    var factory = new JdkClientHttpRequestFactory();
    factory.setReadTimeout(timeout);
    return builder.clone().requestFactory(factory).build();
  }

  @Retry(name = "payments")
  public Order charge(Order order) {
    return post(pickReplica(order.id()) + "/charges", order);
  }

  @Retry(name = "payments")
  public Order payOut(Order order) {
    return post(pickReplica(order.id()) + "/payouts", order);
  }

  @Retry(name = "payments")
  public Order refund(Order order) {
    return post(findAddresses("refunds").get(0) + "/refunds", order);
  }

  @Retry(name = "payments")
  public Order getTax(int id) {
    return get(impatientClient, pickReplica(id) + "/taxes/{id}", id);
  }

  @Retry(name = "payments")
  public Order getFee(int id) {
    return get(urlConnectionClient, pickReplica(id) + "/fees/{id}", id);
  }

  @Bulkhead(name = "invoices")
  public Order renderInvoice(Order order) {
    return post(pickReplica(order.id()) + "/invoices", order);
  }

  @CircuitBreaker(name = "credit")
  public Order getCredit(int id) {
    return get(client, pickReplica(id) + "/credit/{id}", id);
  }

  @CircuitBreaker(name = "offers", fallbackMethod = "getStandardOffer")
  public Order getOffer(int id) {
    return get(client, pickReplica(id) + "/offers/{id}", id);
  }

  public Order getStandardOffer(int id, Exception cause) {
    return new Order(0);
  }

  @Async
  public void addPoints(Order order) {
    post(pickReplica(order.id()) + "/points", order);
  }

  public Order getWithFailover(String path, int id) {
    try {
      return get(client, pickReplica(id) + path, id);
    } catch (RestClientException e) {
      Truth.countRetry("payments");
      return get(client, findAddresses("standby").get(0) + path, id);
    }
  }

  public Order awaitStatement(int id) throws InterruptedException {
    String replica = pickReplica(id);
    while (true) {
      try {
        return get(client, replica + "/statements/{id}", id);
      } catch (HttpClientErrorException.NotFound notReady) {
        Thread.sleep(150);
      }
    }
  }

  private static Order get(RestClient client, String template, int id) {
    return client.get().uri(template, id).retrieve().body(Order.class);
  }

  private Order post(String url, Order order) {
    return client.post().uri(url).body(order).retrieve().body(Order.class);
  }

  private String pickReplica(int id) {
    List<String> replicas = findAddresses("payments");
    return replicas.get(id % replicas.size());
  }

  /** Files stand in for a service registry, so that a scenario can add a replica. */
  private List<String> findAddresses(String name) {
    try {
      return Files.readAllLines(registry.resolve(name + ".addresses"));
    } catch (IOException e) {
      throw new IllegalStateException("No address is registered for " + name, e);
    }
  }
}
