package lab.shop;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@Profile("shop")
class CatalogController {
  private final JdbcClient database;
  private final Map<Integer, String> cache = new ConcurrentHashMap<>();

  CatalogController(JdbcClient database) {
    this.database = database;
  }

  @GetMapping("/products/{id}")
  String getProduct(@PathVariable int id) {
    String name = cache.computeIfAbsent(id, missed -> findName(missed).orElse(null));
    if (name == null) throw new ResponseStatusException(HttpStatus.NOT_FOUND);
    return name;
  }

  /** Makes one query for the list, and one more for each of its rows. */
  @GetMapping("/basket")
  ResponseEntity<List<String>> getBasket(@RequestHeader Optional<String> authorization) {
    if (authorization.isEmpty()) return ResponseEntity.status(HttpStatus.UNAUTHORIZED).build();
    List<Integer> ids = database.sql("SELECT product FROM baskets").query(Integer.class).list();
    return ResponseEntity.ok(ids.stream().map(id -> findName(id).orElseThrow()).toList());
  }

  private Optional<String> findName(int id) {
    String sql = "SELECT name FROM products WHERE id = ?";
    return database.sql(sql).param(id).query(String.class).optional();
  }
}
