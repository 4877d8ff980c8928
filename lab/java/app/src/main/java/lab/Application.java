package lab;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;

/** The active Spring profile makes this the shop, the payments service or the worker. */
@SpringBootApplication
@EnableAsync
@EnableScheduling
public class Application {
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }

  /** Micrometer needs this to follow a trace into an asynchronous method. The agent does not. */
  @Bean
  @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
  TaskDecorator propagateContext() {
    return new ContextPropagatingTaskDecorator();
  }
}
