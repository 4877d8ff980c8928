import TinyQueue from "tinyqueue";
import { SmallMap } from "../small-collections";
import { type Attempt, earlierAttempt, STATED, stated } from "./attempts";

/** Clocks and timers are not finer than this, so attempts this close together are concurrent. */
const SLACK = 2000;

/** One caller's tries at one call. */
interface SiblingRun {
  latest: Attempt;
  succeeded: boolean;
}

/** A run as it stood after an attempt that did not succeed. It is stale once the run has a later attempt. */
interface SiblingFailure {
  run: SiblingRun;
  attempt: Attempt;
}

const byEnd = (a: SiblingFailure, b: SiblingFailure): number =>
  a.attempt.outer.fact.end - b.attempt.outer.fact.end || earlierAttempt(a.attempt, b.attempt);

/** The runs of one request that could be tried again. A queue and a heap keep wide fan-outs from going quadratic. */
class Failures {
  readonly #byStart: SiblingFailure[] = [];
  #next = 0;
  readonly #byEnd = new TinyQueue<SiblingFailure>([], byEnd);

  add(failure: SiblingFailure): void {
    this.#byStart.push(failure);
  }

  /** The earliest-ended run that was over when an attempt began at `start`. Calls come in order of `start`. */
  take(start: number): SiblingRun | undefined {
    for (let failure = this.#byStart[this.#next]; failure; failure = this.#byStart[++this.#next]) {
      if (failure.attempt.outer.fact.start >= start - SLACK) break;
      this.#byEnd.push(failure);
    }
    for (let failure = this.#byEnd.peek(); failure; failure = this.#byEnd.peek()) {
      if (failure.attempt.outer.fact.end > start + SLACK) return undefined;
      this.#byEnd.pop();
      if (failure.run.latest === failure.attempt) return failure.run;
    }
    return undefined;
  }
}

/** Its marks say that it repeats an earlier attempt. */
export function saysItRepeats(attempt: Attempt): boolean {
  const kind = stated(attempt, STATED.kind);
  return (kind !== undefined && kind !== "fallback") || (stated(attempt, STATED.number) ?? 1) > 1;
}

export const outerSpanName = ({ outer }: Attempt): string =>
  `${outer.fact.shape.ownLayer.text}${outer.fact.shape.name}`;

/** Tells retries from loops, polls and fan-out among the attempts of one caller, taken earliest first. */
export class Siblings {
  readonly #failures = new SmallMap<number, Failures>();
  /** By request and by name. Only marks look here. */
  readonly #latest: Map<number | string, SiblingRun> | undefined;

  /** `marked`: some of them may say that they repeat. */
  constructor(marked: boolean) {
    this.#latest = marked ? new Map() : undefined;
  }

  /** Gives the attempt that this one retries, if any. Attempts with equal `request` are the same call. */
  add(attempt: Attempt, request: number): Attempt | undefined {
    const name = this.#latest ? outerSpanName(attempt) : "";
    const retried =
      this.#latest && saysItRepeats(attempt)
        ? this.#marked(request, name)
        : this.#failures.get(request)?.take(attempt.outer.fact.start);
    const previous = retried?.latest;

    const run = retried ?? { latest: attempt, succeeded: false };
    run.latest = attempt;
    run.succeeded ||= attempt.outcome === "succeeded";
    this.#latest?.set(request, run).set(name, run);
    // A hedge that loses after its twin has won leaves nothing to retry.
    if (!run.succeeded)
      (this.#failures.get(request) ?? this.#failures.add(request, new Failures())).add({ run, attempt });
    return previous;
  }

  #marked(request: number, name: string): SiblingRun | undefined {
    const run = this.#latest?.get(request) ?? this.#latest?.get(name);
    // Stock resend counters count redirects too, and following one is not a retry.
    return run?.latest.caller?.fact.shape.redirected ? undefined : run;
  }
}
