package orders;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** Puts each posted order on the queue, and answers 202 once the broker has confirmed it. */
@Component
@Profile("shop")
class Shop {
  interface Sender {
    void send(String order);
  }

  Shop(Sender sender, @Value("${port}") int port) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext(
        "/orders",
        exchange -> {
          try (exchange) {
            sender.send(
                new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8));
            exchange.sendResponseHeaders(202, -1);
          }
        });
    server.start();
  }
}
