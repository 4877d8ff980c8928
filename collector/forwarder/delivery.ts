// Sends requests to one destination until each is accepted or refused for good, by OTLP's rules.
import { Allowance } from "../../lib/forwarding/cap";
import { encodeRequest, type OutgoingSpan } from "../../lib/forwarding/outgoing-spans";
import { sleepUnlessStopped } from "../sleep";
import type { Exporter, ExportFailure } from "./exporter";

const CONCURRENT_REQUESTS = 4;
const TIMEOUT_MS = 30_000;
const BACKOFF_MS = { first: 1000, longest: 30_000 };
const LONGEST_RETRY_AFTER_MS = 3_600_000;

export interface Delivered {
  sent: number;
  rejected: number;
  /** Why spans were last rejected. */
  cause: string;
}

/** The jitter keeps several senders from coming back together. It never shortens a wait that the destination asked for. */
export function chooseRetryDelay(
  failures: number,
  { retryAfterMs = 0 }: ExportFailure,
  random = Math.random(),
): number {
  const backoff = Math.min(BACKOFF_MS.longest, BACKOFF_MS.first * 2 ** (failures - 1));
  return Math.max(Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS), backoff / 2) + (random * backoff) / 2;
}

export class Delivery {
  readonly #allowance: Allowance | undefined;

  /** `onFailure` is told of each request that will be tried again. */
  constructor(
    private readonly exporter: Exporter,
    private readonly maxSpansPerSecond: number | undefined,
    private readonly onFailure: (cause: string) => Promise<void>,
  ) {
    this.#allowance = maxSpansPerSecond ? new Allowance(maxSpansPerSecond) : undefined;
  }

  /** Returns undefined if it was stopped before every request was dealt with. */
  async deliver(requests: OutgoingSpan[][], stop: AbortSignal): Promise<Delivered | undefined> {
    const delivered = { sent: 0, rejected: 0, cause: "" };
    const waiting = [...requests];
    const work = async (): Promise<boolean> => {
      for (let spans = waiting.shift(); spans; spans = waiting.shift()) {
        await this.#keepToCap(spans.length, stop);
        if (!(await this.#send(spans, delivered, stop))) return false;
      }
      return true;
    };
    return (await Promise.all(Array.from({ length: CONCURRENT_REQUESTS }, work))).every(Boolean)
      ? delivered
      : undefined;
  }

  /** The sampler keeps to the cap as spans arrive. This keeps to it while the destination catches up. */
  async #keepToCap(spans: number, stop: AbortSignal): Promise<void> {
    const lacking = spans - (this.#allowance?.readAt(performance.now()) ?? Infinity);
    this.#allowance?.take(spans);
    if (lacking > 0) await sleepUnlessStopped((1000 * lacking) / (this.maxSpansPerSecond as number), stop);
  }

  async #send(spans: OutgoingSpan[], delivered: Delivered, stop: AbortSignal): Promise<boolean> {
    const request = {
      signal: "traces",
      body: encodeRequest(spans),
      encoding: "protobuf",
      timeoutMs: TIMEOUT_MS,
    } as const;
    for (let failures = 1; !stop.aborted; failures++) {
      const result = await this.exporter.send(request);
      if (result.kind === "unavailable" || result.kind === "misconfigured") {
        await this.onFailure(result.cause);
        await sleepUnlessStopped(chooseRetryDelay(failures, result), stop);
      } else if (result.kind === "tooLarge" && spans.length > 1) {
        const half = spans.length >> 1;
        return (
          (await this.#send(spans.slice(0, half), delivered, stop)) && this.#send(spans.slice(half), delivered, stop)
        );
      } else {
        const isAccepted = result.kind === "accepted";
        const rejected = isAccepted ? Math.min(spans.length, result.rejected) : spans.length;
        delivered.sent += spans.length - rejected;
        delivered.rejected += rejected;
        if (rejected > 0)
          delivered.cause = isAccepted
            ? `it rejected them (${result.errorMessage || "no reason given"})`
            : result.cause;
        return true;
      }
    }
    return false;
  }
}
