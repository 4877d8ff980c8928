import type { BrokerSource } from "../../config/dead-letters";
import type { Broker } from "./broker";

export async function connect(source: BrokerSource): Promise<Broker> {
  switch (source.type) {
    case "rabbitmq":
      return (await import("./rabbitmq")).connect(source);
    case "kafka":
      return (await import("./kafka")).connect(source);
    case "bullmq":
      return (await import("./bullmq")).connect(source);
    case "sqs":
      return (await import("./sqs")).connect(source);
    case "service-bus":
      return (await import("./service-bus")).connect(source);
  }
}
