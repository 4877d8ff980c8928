package lab.shop;

import io.github.resilience4j.bulkhead.BulkheadFullException;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.opentelemetry.api.trace.Span;
import lab.Faults;
import lab.Order;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes that call the payments service. */
@RestController
@Profile("shop")
class CheckoutController {
  private final PaymentsClient payments;
  private final JdbcClient database;
  private final Faults faults;
  private final boolean tagged;

  CheckoutController(
      PaymentsClient payments,
      JdbcClient database,
      Faults faults,
      @Value("${lab.tagged:false}") boolean tagged) {
    this.payments = payments;
    this.database = database;
    this.faults = faults;
    this.tagged = tagged;
  }

  @PostMapping("/checkout")
  Order checkOut(@RequestBody Order order) {
    if (tagged) Span.current().setAttribute("operation.id", "order-" + order.id());
    faults.apply("checkout", order.id());
    payments.charge(order);
    database.sql("INSERT INTO orders (id) VALUES (?)").param(order.id()).update();
    return order;
  }

  @PostMapping("/returns")
  Order returnOrder(@RequestBody Order order) {
    return payments.refund(order);
  }

  @PostMapping("/withdrawals")
  Order withdraw(@RequestBody Order order) {
    return payments.payOut(order);
  }

  @PostMapping("/bills")
  Order createBill(@RequestBody Order order) {
    return payments.renderInvoice(order);
  }

  @PostMapping("/reviews")
  @ResponseStatus(HttpStatus.ACCEPTED)
  void addReview(@RequestBody Order order) {
    payments.addPoints(order);
  }

  @GetMapping("/prices/{id}")
  Order getPrice(@PathVariable int id) {
    return payments.getWithFailover("/rates/{id}", id);
  }

  @GetMapping("/wallets/{id}")
  Order getWallet(@PathVariable int id) {
    return payments.getWithFailover("/cards/{id}", id);
  }

  @GetMapping("/totals/{id}")
  Order getTotal(@PathVariable int id) {
    return payments.getTax(id);
  }

  @GetMapping("/quotes/{id}")
  Order getQuote(@PathVariable int id) {
    return payments.getFee(id);
  }

  @GetMapping("/instalments/{id}")
  Order getInstalments(@PathVariable int id) {
    return payments.getCredit(id);
  }

  @GetMapping("/deals/{id}")
  Order getDeal(@PathVariable int id) {
    return payments.getOffer(id);
  }

  @GetMapping("/exports/{id}")
  Order getExport(@PathVariable int id) throws InterruptedException {
    return payments.awaitStatement(id);
  }

  @ExceptionHandler({CallNotPermittedException.class, BulkheadFullException.class})
  @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
  void refuse() {}
}
