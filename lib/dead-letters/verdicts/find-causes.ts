// Finds each dead letter's cause, from its own reason or else from the errors on its spans.

import { normaliseReason } from "../../ledger/facts/error-message";
import type { Fact } from "../../ledger/facts/fact";
import { type Attempt, readStated } from "../../ledger/rules/attempts";
import { isConsumer } from "../../ledger/rules/entries";
import type { Cause, DeadLetter } from "../../store/dead-letters/store";
import { joinDistinct } from "../../text/join-distinct";
import type { AppContext } from "../context";
import { describeCause, describeSpanError, hashCause, OTHER_CAUSES } from "../ingest/cause";
import { findFailedCalls, showsFailure } from "./delivery-end";
import type { ObservedDeadLetter } from "./input";
import type { Joinable } from "./joined";
import type { OwnStep } from "./own-step";

/** More causes than this means that reasons vary in a way that was not normalised. New reasons then share one cause. */
const MOST_CAUSES = 10_000;

/** Returns the spans that name the error of the last try that failed, and of the innermost failure beneath it. */
export function findFailedFacts({ tries }: OwnStep): Fact[] {
  const failed = (attempt: Attempt): boolean => attempt.outcome !== "succeeded";
  const chain: Fact[] = [];
  for (
    let attempt = tries.findLast(failed);
    attempt;
    attempt = attempt.children.findLast((child) => failed(child) && !isConsumer(child))
  ) {
    const fact = readStated(attempt, (own) => (own.shape.error ? own : undefined));
    if (fact) chain.push(fact);
  }
  return chain.filter((_, at) => at === 0 || at === chain.length - 1);
}

export interface FailedDeadLetter extends ObservedDeadLetter {
  own: OwnStep;
  failed: Fact[];
}

/** Returns the error of the handler and that of its last call. Either alone could be shared by different failures. */
function describeFailure(subject: FailedDeadLetter): string | null {
  const { around, details, failed } = subject;
  const last = around.deliveries.findLast((delivery) => showsFailure(delivery, subject));
  // A handler that catches its error leaves it on a span that the ledger does not count as a failed attempt.
  const caught = last && failed.length < 2 ? [last.span, ...findFailedCalls(last, subject).slice(-1)] : [];
  const errors = [...failed, ...caught.map(({ fact }) => fact)].map((fact) =>
    describeSpanError(fact.shape.error, details.get(fact)?.error),
  );
  return joinDistinct(errors.filter((error) => error !== "error")) || (failed.length > 0 ? "error" : null);
}

/** An earlier version may have normalised the stored reason too far, so that it merges different failures. */
const withCurrentGist = (letter: Joinable): Joinable =>
  "cause" in letter && letter.reason ? { ...letter, gist: normaliseReason(letter.reason) } : letter;

/**
 * Returns the stored cause of each dead letter whose cause came from spans that have since been removed. Without this,
 * it would join the messages that failed in unknown ways, and a mark on their cause would cover it.
 */
async function findKeptCauses({ store }: AppContext, unjoined: Joinable[]): Promise<Map<Joinable, string>> {
  const stored = unjoined.filter((letter): letter is DeadLetter => "cause" in letter && letter.gist === null);
  if (stored.length === 0) return new Map();
  const causes = await store.deadLetters.causes([...new Set(stored.map(({ cause }) => cause))]);
  return new Map(
    stored.flatMap((letter) => {
      const text = causes.get(letter.cause)?.text;
      const isFromSpans = letter.brokerReason === null || text?.startsWith(`${describeCause(letter, null)}: `);
      return text && isFromSpans ? [[letter, text]] : [];
    }),
  );
}

async function resolveCauses({ store: { deadLetters } }: AppContext, texts: string[]): Promise<Map<string, Cause>> {
  const ids = new Map([...new Set([...texts, OTHER_CAUSES])].map((text) => [text, hashCause(text)]));
  const known = await deadLetters.causes([...ids.values()]);
  let room = MOST_CAUSES - (await deadLetters.causeCount());
  const causeFor = (text: string, id: number): Cause => known.get(id) ?? { id, text, fixed: null };
  const other = causeFor(OTHER_CAUSES, hashCause(OTHER_CAUSES));
  return new Map(Array.from(ids, ([text, id]) => [text, known.has(id) || room-- > 0 ? causeFor(text, id) : other]));
}

export async function findCauses(app: AppContext, subjects: FailedDeadLetter[]): Promise<Cause[]> {
  const unjoined = subjects.filter(({ own, around }) => own.tries.length + around.deliveries.length === 0);
  const kept = await findKeptCauses(
    app,
    unjoined.map(({ letter }) => letter),
  );
  const texts = subjects.map((subject) => {
    const { letter } = subject;
    return kept.get(letter) ?? describeCause(withCurrentGist(letter), letter.gist ? null : describeFailure(subject));
  });
  const causes = await resolveCauses(app, texts);
  return texts.map((text) => causes.get(text) as Cause);
}
