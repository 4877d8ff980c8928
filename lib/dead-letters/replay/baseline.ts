// What tells the delivery that a replay causes from earlier ones. Counting deliveries would not do: the span of an old
// one can come late, and retention can remove it.
import type { Fact } from "../../ledger/facts/fact";
import type { DeadLetter, Sent } from "../../store/dead-letters/store";

export type Baseline = Required<Pick<Sent, "since" | "known">>;

/** How far a consumer's clock may be behind without any sign of it. */
const SKEW_MS = 1000;

/** `deliveries` are the spans of those that the ledger has, earliest first. */
export function makeBaseline({ deadAt, timeOf, attempts }: DeadLetter, deliveries: Fact[], now: number): Baseline {
  const last = deliveries.at(-1);
  // It died as its last try ended, so any time between the two is how far the consumer's clock is behind.
  const comparable = last && timeOf === "death" && deliveries.length >= (attempts ?? 0);
  const behind = comparable ? Math.max(0, deadAt - last.end / 1000) : 0;
  const since = Math.floor(now - behind - SKEW_MS);
  return { since, known: deliveries.filter(({ start }) => start >= since * 1000).map(({ spanId }) => spanId) };
}

/** Version 0.5.0 stored only the time of sending. */
export const readBaseline = ({ at, since = at - SKEW_MS, known = [] }: Sent): Baseline => ({ since, known });

/** Whether this span of a delivery is one that the replay caused. */
export function isOfReplay({ start, spanId }: Fact, sent: Sent | null | undefined): boolean {
  if (!sent) return false;
  const { since, known } = readBaseline(sent);
  return start >= since * 1000 && !known.includes(spanId);
}
