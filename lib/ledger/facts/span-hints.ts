import type { RequestPurpose } from "./request-purpose";

/**
 * What a span's URL, user agent, statement and trace state say about its shape. Those values vary too much to be part of the
 * span's signature, but the hints taken from them have few values.
 */
export interface SpanHints {
  /** Host and port, when nothing else names the callee. */
  host: string | null;
  purpose: RequestPurpose | null;
  /** The statement only reads. */
  reads: boolean;
  /** How many spans this one stands for, if a sampler says. */
  weight: number | null;
}

export const NO_HINTS: SpanHints = { host: null, purpose: null, reads: false, weight: null };

const ORIGIN = /^(https?):\/\/(?:[^/?#]*@)?([^/?#]+?)(:\d+)?(?:[/?#]|$)/i;

export function parseHost(url: string): string | null {
  const [, scheme, host, port] = ORIGIN.exec(url) ?? [];
  return host ? host + (port ?? (scheme?.length === 5 ? ":443" : ":80")) : null;
}

/** Reads the weight from `ot=th:…`, which is a rejection threshold out of 2^56, or from the older `ot=p:…`. */
export function parseSamplingWeight(traceState: string): number | null {
  const entry = /(?:^|,)\s*ot=([^,]*)/.exec(traceState)?.[1] ?? "";
  const threshold = /(?:^|;)th:([0-9a-f]{1,14})(?:;|\s*$)/.exec(entry)?.[1];
  if (threshold) return 2 ** 56 / Number(2n ** 56n - BigInt(`0x${threshold.padEnd(14, "0")}`));
  const power = Number(/(?:^|;)p:(\d\d?)(?:;|\s*$)/.exec(entry)?.[1]);
  return power < 63 ? 2 ** power : null;
}
