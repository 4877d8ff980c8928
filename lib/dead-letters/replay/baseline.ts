// A baseline tells the delivery that a replay causes from earlier deliveries. Counting deliveries would not work,
// because the span of an old delivery can arrive late, and retention can remove it.
import type { Fact } from "../../ledger/facts/fact";
import type { DeadLetter, Sent } from "../../store/dead-letters/store";

export type Baseline = Required<Pick<Sent, "since" | "known">>;

/** How far a consumer's clock is allowed to be behind when nothing shows that it is. */
const SKEW_MS = 1000;

/** `deliveries` holds the spans of the deliveries that the ledger has, earliest first. */
export function makeBaseline({ deadAt, timeOf, attempts }: DeadLetter, deliveries: Fact[], now: number): Baseline {
  const last = deliveries.at(-1);
  // The message died as its last delivery ended, so any gap between the two times is how far the consumer's clock is
  // behind.
  const comparable = last && timeOf === "death" && deliveries.length >= (attempts ?? 0);
  const behind = comparable ? Math.max(0, deadAt - last.end / 1000) : 0;
  const since = Math.floor(now - behind - SKEW_MS);
  return { since, known: deliveries.filter(({ start }) => start >= since * 1000).map(({ spanId }) => spanId) };
}

/** Version 0.5.0 stored only the time of sending. */
export const readBaseline = ({ at, since = at - SKEW_MS, known = [] }: Sent): Baseline => ({ since, known });

/** Whether the replay caused the delivery that this span records. */
export function isOfReplay({ start, spanId }: Fact, sent: Sent | null | undefined): boolean {
  if (!sent) return false;
  const { since, known } = readBaseline(sent);
  return start >= since * 1000 && !known.includes(spanId);
}
