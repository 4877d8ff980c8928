package lab.shop;

import java.util.Map;
import lab.Order;
import org.springframework.context.annotation.Profile;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("shop")
class CustomersController {
  private final JdbcClient database;

  CustomersController(JdbcClient database) {
    this.database = database;
  }

  @GetMapping("/customers/{id}")
  Map<String, Integer> countCustomer(@PathVariable int id) {
    String sql = "SELECT count(*) FROM customers WHERE id = ?";
    return Map.of("found", database.sql(sql).param(id).query(Integer.class).single());
  }

  /** Nothing catches a duplicate key here, so the user gets a 500. */
  @PostMapping("/customers")
  Order addCustomer(@RequestBody Order order) {
    database.sql("INSERT INTO customers (id) VALUES (?)").param(order.id()).update();
    return order;
  }

  @PostMapping("/coupons")
  ResponseEntity<Order> redeemCoupon(@RequestBody Order order) {
    try {
      database.sql("INSERT INTO coupons (id) VALUES (?)").param(order.id()).update();
      return ResponseEntity.ok(order);
    } catch (DuplicateKeyException redeemed) {
      return ResponseEntity.status(HttpStatus.CONFLICT).build();
    }
  }

  @PostMapping("/reservations")
  @Transactional
  Order reserve(@RequestBody Order order) {
    database.sql("UPDATE stock SET held = held + 1 WHERE id = ?").param(order.id()).update();
    return order;
  }

  @GetMapping("/reports/{id}")
  @Transactional(readOnly = true)
  Order buildReport(@PathVariable int id, @RequestParam int months) {
    database.sql("SET LOCAL statement_timeout = 0").update();
    database.sql("SELECT build_report(?)").param(months).query().listOfRows();
    return new Order(id);
  }
}
