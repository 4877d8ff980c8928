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

/** All that a verdict rests on. Times are epoch milliseconds. */
export interface VerdictInput extends ObservedDeadLetter {
  joined: Joined | undefined;
  own: OwnStep;
  cause: Cause;
  kind: CauseKind;
  /** The configuration says that its queue's consumers deduplicate. */
  deduplicating: boolean;
  complete: SpanCompleteness;
  now: number;
}

/** The answer to one question, and a sentence that says what it rests on. */
export interface Conclusion<Answer extends string> {
  answer: Answer;
  evidence: string;
}
