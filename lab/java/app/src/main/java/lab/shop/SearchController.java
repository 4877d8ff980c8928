package lab.shop;

import com.alibaba.csp.sentinel.Entry;
import com.alibaba.csp.sentinel.SphU;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Sentinel admits two searches a second. */
@RestController
@Profile("shop")
class SearchController {
  private final JdbcClient database;

  SearchController(JdbcClient database) {
    this.database = database;
    FlowRuleManager.loadRules(List.of(new FlowRule("search").setCount(2)));
  }

  @GetMapping("/search")
  List<String> search(@RequestParam String q) throws BlockException {
    try (Entry admitted = SphU.entry("search")) {
      String sql = "SELECT name FROM products WHERE name LIKE ?";
      return database.sql(sql).param("%" + q + "%").query(String.class).list();
    }
  }

  @ExceptionHandler(BlockException.class)
  @ResponseStatus(HttpStatus.TOO_MANY_REQUESTS)
  void refuse() {}
}
