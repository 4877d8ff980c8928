// Hands metrics and logs to the destinations that take them. They are not stored, so the sender gets the destinations' answer.
import { type Destination, listDestinations, type Signal } from "../../lib/config/forward";
import type { Config } from "../../lib/config/schema";
import type { Exporter } from "../forwarder/exporter";
import { openExporter } from "../forwarder/open-exporter";
import { declineSignal } from "./other-signals";
import { Refusal } from "./refusal";
import type { Encoding, Receipt } from "./replies";

/** A sender gives up after 10 seconds by default, and should get its answer before that. */
const TIMEOUT_MS = 8000;
/** These limits keep a slow destination from taking the connections and the memory that spans need. */
const MOST_WAITING = { requests: 64, bytes: 64 * 1024 * 1024 };

export class PassThrough {
  readonly #exporters: Map<Destination, Exporter>;
  readonly #waiting = { requests: 0, bytes: 0 };

  constructor(
    private readonly config: Pick<Config, "forward">,
    forwarderId: string,
  ) {
    const taking = config.forward.filter(({ signals }) => signals.some((signal) => signal !== "traces"));
    this.#exporters = new Map(taking.map((destination) => [destination, openExporter(destination, forwarderId)]));
  }

  /** Reads `body` before its first `await`. */
  async export(signal: Exclude<Signal, "traces">, body: Buffer, encoding: Encoding): Promise<Receipt> {
    const taking = listDestinations(this.config, signal);
    const able = taking.filter(({ protocol }) => protocol !== "grpc" || encoding === "protobuf");
    if (taking.length === 0)
      return declineSignal(
        signal,
        body,
        encoding,
        `Goodput keeps traces only, so these ${signal} were not stored: set OTEL_${signal.toUpperCase()}_EXPORTER=none, or add ${signal} to the signals of a destination under forward`,
      );
    if (able.length < taking.length)
      return declineSignal(
        signal,
        body,
        encoding,
        `${signal} in JSON cannot be passed on over gRPC: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf`,
      );
    const waiting = this.#waiting;
    if (waiting.requests >= MOST_WAITING.requests || waiting.bytes + body.length > MOST_WAITING.bytes)
      throw new Refusal("unavailable", `too many ${signal} are being passed on: send them again`);
    const request = { signal, body: Buffer.from(body), encoding, timeoutMs: TIMEOUT_MS };
    waiting.requests++;
    waiting.bytes += body.length;
    const results = await Promise.all(
      able.map(async (each) => ({ name: each.name, ...(await (this.#exporters.get(each) as Exporter).send(request)) })),
    );
    waiting.requests--;
    waiting.bytes -= request.body.length;
    const receipts = results.map((result): Receipt => {
      if (result.kind === "accepted") return result;
      const message = `${result.name} did not take these ${signal}: ${result.cause}`;
      if (result.kind === "unavailable") throw new Refusal("unavailable", message, result.retryAfterMs);
      return declineSignal(signal, request.body, encoding, message);
    });
    return receipts.reduce((worst, receipt) => (receipt.rejected > worst.rejected ? receipt : worst));
  }

  close(): void {
    for (const exporter of this.#exporters.values()) exporter.close();
  }
}
