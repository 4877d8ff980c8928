package lab.payments;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lab.Faults;
import lab.Order;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("payments")
class PaymentsController {
  private final Faults faults;
  private final Map<Integer, Integer> polls = new ConcurrentHashMap<>();

  PaymentsController(Faults faults) {
    this.faults = faults;
  }

  @PostMapping("/charges")
  Order charge(@RequestBody Order order) {
    return answer("charges", order.id());
  }

  @PostMapping("/refunds")
  Order refund(@RequestBody Order order) {
    return answer("refunds", order.id());
  }

  @PostMapping("/payouts")
  Order payOut(@RequestBody Order order) {
    return answer("payouts", order.id());
  }

  @PostMapping("/invoices")
  Order renderInvoice(@RequestBody Order order) {
    return answer("invoices", order.id());
  }

  @PostMapping("/points")
  Order addPoints(@RequestBody Order order) throws InterruptedException {
    Thread.sleep(1500);
    return answer("points", order.id());
  }

  @GetMapping("/rates/{id}")
  Order getRate(@PathVariable int id) {
    return answer("rates", id);
  }

  @GetMapping("/cards/{id}")
  Order getCard(@PathVariable int id) {
    return answer("cards", id);
  }

  @GetMapping("/credit/{id}")
  Order getCredit(@PathVariable int id) {
    return answer("credit", id);
  }

  @GetMapping("/offers/{id}")
  Order getOffer(@PathVariable int id) {
    return answer("offers", id);
  }

  @GetMapping("/taxes/{id}")
  Order getTax(@PathVariable int id) {
    return answer("taxes", id);
  }

  @GetMapping("/fees/{id}")
  Order getFee(@PathVariable int id) {
    return answer("fees", id);
  }

  /** A statement is ready at the third poll. */
  @GetMapping("/statements/{id}")
  ResponseEntity<Order> getStatement(@PathVariable int id) {
    boolean ready = polls.merge(id, 1, Integer::sum) >= 3;
    return ready ? ResponseEntity.ok(new Order(id)) : ResponseEntity.notFound().build();
  }

  private Order answer(String name, int id) {
    faults.apply(name, id);
    return new Order(id);
  }
}
