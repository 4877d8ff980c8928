import { toErrorMessage } from "../../lib/errors";
import { UndecodableError } from "../../lib/spans/errors";
import type { Faults } from "../../lib/store/faults";

export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/**
 * A request that is not accepted, with its HTTP and gRPC status. A sender should retry only if the kind is
 * `unavailable`.
 */
export class Refusal extends Error {
  static readonly KINDS = {
    undecodable: { http: 400, grpc: 3 },
    nothingTaken: { http: 400, grpc: 3 },
    unauthenticated: { http: 401, grpc: 16 },
    forbidden: { http: 403, grpc: 7 },
    ownSpans: { http: 403, grpc: 7 },
    notFound: { http: 404, grpc: 12 },
    wrongMethod: { http: 405, grpc: 12 },
    tooLarge: { http: 413, grpc: 8 },
    wrongType: { http: 415, grpc: 3 },
    unavailable: { http: 503, grpc: 14 },
  } as const;

  readonly http: number;
  readonly grpc: number;
  /** The delay is random, so that senders that were refused together do not all retry together. */
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly kind: keyof typeof Refusal.KINDS,
    message: string,
    leastWaitMs = 0,
  ) {
    super(message);
    ({ http: this.http, grpc: this.grpc } = Refusal.KINDS[kind]);
    this.retryAfterSeconds =
      kind === "unavailable" ? Math.max(1, Math.ceil(leastWaitMs / 1000)) + Math.floor(Math.random() * 3) : undefined;
  }
}

export const tooLarge = (): Refusal =>
  new Refusal("tooLarge", "the request is over 64 MiB, counted after decompression: send smaller batches");

export const tooBusy = (): Refusal => new Refusal("unavailable", "too many requests are under way: send it again");

/** An internal error becomes a 503 and never a 500. Senders treat a 500 as final, and would drop the batch. */
export function toRefusal(error: unknown, faults: Faults): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof UndecodableError) return new Refusal("undecodable", error.message);
  faults.report("a batch could not be stored", error);
  return new Refusal("unavailable", `the batch could not be stored (${toErrorMessage(error)}): send it again`);
}
