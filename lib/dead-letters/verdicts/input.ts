import type { NamedLayer } from "../../format";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import type { Fact } from "../../ledger/facts/fact";
import type { Cause } from "../../store/dead-letters/store";
import type { CauseKind } from "./cause-kind";
import type { Joinable, Joined } from "./joined";
import type { OwnStep } from "./own-step";
import type { SpanDetails } from "./span-details";
import type { SpanGap } from "./span-gaps";
import type { Surroundings } from "./surroundings";

/** A dead letter, and the spans that may show how it was handled. */
export interface ObservedDeadLetter {
  letter: Joinable;
  around: Surroundings;
  details: Map<Fact, SpanDetails>;
}

/** Says whether a span that is not in the ledger can be assumed not to exist. Times are epoch milliseconds. */
export interface SpanCompleteness {
  /** Whether the service reports all its spans. Null stands for a service that is not known. */
  service(name: string | null): boolean;
  between(from: number, to: number): boolean;
  gaps: SpanGap[];
  /** Whether large traces are complete too. The ledger may defer their spans or leave some out. */
  large: boolean;
}

/** Everything that a verdict is based on. Times are epoch milliseconds. */
export interface VerdictInput extends ObservedDeadLetter {
  joined: Joined | undefined;
  own: OwnStep;
  cause: Cause;
  kind: CauseKind;
  /** The configuration says that the consumers of the message's queue deduplicate. */
  deduplicating: boolean;
  complete: SpanCompleteness;
  readLayer(span: TraceNode): NamedLayer;
  now: number;
}

/** The answer to one of a verdict's three questions, with a sentence that gives the evidence. */
export interface Conclusion<Answer extends string> {
  answer: Answer;
  evidence: string;
}
