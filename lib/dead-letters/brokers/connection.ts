import type { BrokerSource } from "../../config/dead-letters";
import { messageOf } from "../../errors";
import type { AppContext } from "../context";
import type { Cipher } from "../custody/cipher";
import { masked } from "../ingest/mask";
import { type MaskedMessage, maskMessage } from "../ingest/masked-message";
import { connect } from ".";
import type { Broker, BrokerMessage } from "./broker";

function secretsOf(source: BrokerSource): string[] {
  const password = "url" in source ? new URL(source.url).password : "";
  return [
    password,
    new URLSearchParams(`p=${password.replaceAll("+", "%2B")}`).get("p"),
    source.type === "kafka" ? source.sasl?.password : null,
    source.type === "sqs" ? source.credentials?.secretAccessKey : null,
    source.type === "service-bus" ? /SharedAccess(?:Key|Signature)=([^;]+)/i.exec(source.connectionString)?.[1] : null,
  ].flatMap((secret) => secret || []);
}

export function describeFailure(source: BrokerSource, error: unknown): string {
  const text = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return masked(secretsOf(source).reduce((shown, secret) => shown.replaceAll(secret, "[secret]"), text)).slice(0, 500);
}

/** One configured source, and the connection to its broker, which is opened on first use. */
export class BrokerConnection {
  /** A copy of `SourceState.counted`, once that has been read. The copy still applies if storing the state fails. */
  counted: boolean | undefined;
  #broker: Promise<Broker> | undefined;

  constructor(
    readonly app: AppContext,
    readonly source: BrokerSource,
    readonly cipher: Cipher,
  ) {}

  broker(): Promise<Broker> {
    this.#broker ??= connect(this.source);
    return this.#broker;
  }

  maskedMessagesOf(deliveries: BrokerMessage[], now: number): MaskedMessage[] {
    const { name: queue, origin } = this.source;
    const options = { ...this.app.config.deadLetters, queue };
    return deliveries.map(({ message }) => maskMessage({ ...message, origin: message.origin ?? origin }, options, now));
  }

  describe(error: unknown): string {
    return describeFailure(this.source, error);
  }

  /** Disconnects. The next call of `broker` connects again. */
  async close(): Promise<void> {
    const broker = this.#broker;
    this.#broker = undefined;
    await broker?.then((each) => each.close()).catch(() => {});
  }
}
