import type { Cause } from "../store/dead-letters";
import type { CauseKind } from "./cause";
import type { Joinable, Joined } from "./join";
import type { OwnStep } from "./own-step";

/** All that a verdict rests on. Times are epoch milliseconds. */
export interface Case {
  letter: Joinable;
  joined: Joined | undefined;
  own: OwnStep;
  cause: Cause;
  kind: CauseKind;
  /** The configuration says that its queue's consumers deduplicate. */
  deduplicating: boolean;
  complete: {
    /** Null asks about a service that is not known. */
    service(name: string | null): boolean;
    around(time: number): boolean;
  };
  now: number;
}

/** The answer to one question, and a sentence that says what it rests on. */
export interface Finding<Answer extends string> {
  answer: Answer;
  evidence: string;
}
