import type { Source } from "../config/dead-letters";
import { messageOf } from "../errors";
import { connect } from "./brokers";
import type { Broker, Delivery } from "./brokers/broker";
import type { Desk } from "./desk";
import { masked } from "./mask";
import type { Seal } from "./seal";
import { type Sighting, sightingOf } from "./sighting";

function secretsOf(source: Source): string[] {
  const password = "url" in source ? new URL(source.url).password : "";
  return [
    password,
    new URLSearchParams(`p=${password.replaceAll("+", "%2B")}`).get("p"),
    source.type === "kafka" ? source.sasl?.password : null,
    source.type === "sqs" ? source.credentials?.secretAccessKey : null,
    source.type === "service-bus" ? /SharedAccess(?:Key|Signature)=([^;]+)/i.exec(source.connectionString)?.[1] : null,
  ].flatMap((secret) => secret || []);
}

/** An error in words that are fit to show. A client's own may quote the address that it was given. */
export function describeFailure(source: Source, error: unknown): string {
  const text = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return masked(secretsOf(source).reduce((shown, secret) => shown.replaceAll(secret, "[secret]"), text)).slice(0, 500);
}

/** One configured source, and its connection while there is one. */
export class Link {
  /** `SourceState.counted`, once that has been read. It holds here even if it could not be stored. */
  counted: boolean | undefined;
  #broker: Promise<Broker> | undefined;

  constructor(
    readonly desk: Desk,
    readonly source: Source,
    readonly seal: Seal,
  ) {}

  broker(): Promise<Broker> {
    this.#broker ??= connect(this.source);
    return this.#broker;
  }

  sightingsOf(deliveries: Delivery[], now: number): Sighting[] {
    const { name: queue, origin } = this.source;
    const options = { ...this.desk.config.deadLetters, queue };
    return deliveries.map(({ message }) => sightingOf({ ...message, origin: message.origin ?? origin }, options, now));
  }

  describe(error: unknown): string {
    return describeFailure(this.source, error);
  }

  /** The next use connects again. */
  async close(): Promise<void> {
    const broker = this.#broker;
    this.#broker = undefined;
    await broker?.then((each) => each.close()).catch(() => {});
  }
}
