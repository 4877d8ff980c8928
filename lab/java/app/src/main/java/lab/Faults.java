package lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** Acts out the faults that a scenario has written to files. See `setFaults` in services.ts. */
@Component
public class Faults {
  private final Path directory;
  private final long slowMillis;
  private final Map<String, Integer> tries = new ConcurrentHashMap<>();

  Faults(@Value("${lab.directory}") String directory, @Value("${lab.slow:5000}") long slowMillis) {
    this.directory = Path.of(directory);
    this.slowMillis = slowMillis;
  }

  public void apply(String name, int id) {
    List<String> plans = readPlans(name);
    if (plans.isEmpty()) return;
    String[] plan = plans.get(id % plans.size()).split(" ");
    int tried = tries.merge(name + " " + id, 1, Integer::sum);
    String fault = plan[Math.min(tried, plan.length) - 1];
    switch (fault) {
      case "ok" -> {}
      case "throw" -> throw new IllegalStateException("Could not process " + name + " " + id);
      case "slow" -> sleep(slowMillis);
      default -> throw new ResponseStatusException(HttpStatus.valueOf(Integer.parseInt(fault)));
    }
  }

  private List<String> readPlans(String name) {
    Path file = directory.resolve(name + ".faults");
    try {
      return Files.exists(file) ? Files.readAllLines(file) : List.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
