import type { Fact } from "../../ledger/facts/fact";
import type { Cause } from "../../store/dead-letters/store";
import type { CauseKind } from "./cause-kind";
import type { SpanCompleteness } from "./completeness";
import type { Joinable, Joined } from "./join";
import type { OwnStep } from "./own-step";
import type { SpanDetails } from "./span-details";
import type { Surroundings } from "./surroundings";

/** A dead letter, and the spans that may show how it was handled. */
export interface ObservedDeadLetter {
  letter: Joinable;
  around: Surroundings;
  details: Map<Fact, SpanDetails>;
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
  now: number;
}

/** The answer to one of a verdict's three questions, with a sentence that gives the evidence. */
export interface Conclusion<Answer extends string> {
  answer: Answer;
  evidence: string;
}
