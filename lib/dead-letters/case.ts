import type { Fact } from "../ledger/fact";
import type { Cause } from "../store/dead-letters";
import type { CauseKind } from "./cause-kind";
import type { Completeness } from "./completeness";
import type { Details } from "./details";
import type { Joinable, Joined } from "./join";
import type { OwnStep } from "./own-step";
import type { Surroundings } from "./surroundings";

/** A dead letter, and the spans that may show how it was handled. */
export interface Observed {
  letter: Joinable;
  around: Surroundings;
  details: Map<Fact, Details>;
}

/** All that a verdict rests on. Times are epoch milliseconds. */
export interface Case extends Observed {
  joined: Joined | undefined;
  own: OwnStep;
  cause: Cause;
  kind: CauseKind;
  /** The configuration says that its queue's consumers deduplicate. */
  deduplicating: boolean;
  complete: Completeness;
  now: number;
}

/** The answer to one question, and a sentence that says what it rests on. */
export interface Finding<Answer extends string> {
  answer: Answer;
  evidence: string;
}
