import type { BrokerSource } from "../brokers";
import { connect } from "../brokers";
import type { Broker, BrokerMessage } from "../brokers/broker";
import { describeFailure } from "../brokers/failure";
import type { AppContext } from "./context";
import type { Cipher } from "./custody/cipher";
import { type MaskedMessage, maskMessage } from "./ingest/masked-message";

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

  maskMessages(messages: Pick<BrokerMessage, "message">[], now: number): MaskedMessage[] {
    const { name: queue, origin } = this.source;
    const options = { ...this.app.config.deadLetters, queue };
    return messages.map(({ message }) => maskMessage({ ...message, origin: message.origin ?? origin }, options, now));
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
