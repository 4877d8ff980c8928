package lab.shop;

import java.io.IOException;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

@RestController
@Profile("shop")
class EventsController {
  /** The server ends each stream after five seconds, and the browser opens the next. */
  @GetMapping("/events")
  SseEmitter streamEvents() throws IOException {
    var emitter = new SseEmitter(5000L);
    emitter.onTimeout(emitter::complete);
    emitter.send("connected");
    return emitter;
  }
}
