// Loads the evidence for a batch of dead letters, and gives each a verdict.

import { normaliseReason } from "../../ledger/facts/error-message";
import type { Attempt } from "../../ledger/rules/attempts";
import { readStated } from "../../ledger/rules/attempts";
import { isConsumer } from "../../ledger/rules/entries";
import { CalleeMemory } from "../../queries/layers/callee-memory";
import { loadSpanLayers } from "../../queries/layers/span-callees";
import type { Cause, DeadLetter, DeadLetterWriter } from "../../store/dead-letters/store";
import { joinDistinct } from "../../text/join-distinct";
import type { AppContext } from "../context";
import { describeCause, describeSpanError, hashCause, OTHER_CAUSES } from "../ingest/cause";
import { readCompleteness } from "./completeness";
import { classifyDeath } from "./death-kind";
import { findReplayEnd, type ReplayEnd } from "./effect";
import type { VerdictInput } from "./input";
import { joinToOperations } from "./join";
import type { Joinable } from "./joined";
import { findOwnStep, type OwnStep } from "./own-step";
import { loadSpanDetails } from "./span-details";
import { findSurroundings, NO_SURROUNDINGS, surroundingSpans } from "./surroundings";
import { type Assessment, assessDeadLetter } from "./verdict";

/** More causes than this means that reasons vary in a way that was not normalised. New reasons then share one cause. */
const MOST_CAUSES = 10_000;
const NO_OWN_STEP: OwnStep = { tries: [], ambiguous: false, others: [] };

export interface Judgement extends Assessment, Pick<VerdictInput, "joined" | "own" | "around" | "cause" | "kind"> {
  replayEnd: ReplayEnd | undefined;
}

/** Returns the last try that failed, and the innermost failure beneath it if that is another attempt. */
function findFailures({ tries }: OwnStep): Attempt[] {
  const failed = (attempt: Attempt): boolean => attempt.outcome !== "succeeded";
  const chain: Attempt[] = [];
  for (
    let attempt = tries.findLast(failed);
    attempt;
    attempt = attempt.children.findLast((child) => failed(child) && !isConsumer(child))
  )
    if (readStated(attempt, ({ shape }) => shape.error)) chain.push(attempt);
  return chain.filter((_, at) => at === 0 || at === chain.length - 1);
}

/** The handler's own error is needed as well as the innermost, because the handler may have caught that one. */
function describeFailures(failures: Attempt[], details: VerdictInput["details"]): string | null {
  const errors = failures.map((attempt) => {
    const name = readStated(attempt, ({ shape }) => shape.error) ?? null;
    const fact = attempt.sides.find(({ fact }) => fact.shape.error === name)?.fact;
    return describeSpanError(name, fact && details.get(fact)?.error);
  });
  return joinDistinct(errors.filter((error) => error !== "error")) || (errors.at(-1) ?? null);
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

/** Judges dead letters by what the ledger knows now. Nothing is written. */
export async function judgeDeadLetters(app: AppContext, letters: Joinable[], now: number): Promise<Judgement[]> {
  if (letters.length === 0) return [];
  const joins = await joinToOperations(app, letters, now);
  const found = letters.map((letter, at) => {
    const joined = joins[at];
    const own = joined ? findOwnStep(joined, letter) : NO_OWN_STEP;
    const around = joined ? findSurroundings(joined, own, letter) : NO_SURROUNDINGS;
    return { letter, joined, own, around, failures: letter.gist ? [] : findFailures(own) };
  });
  const spans = found.flatMap(({ around }) => surroundingSpans(around));
  const failedSides = found.flatMap(({ failures }) => failures.flatMap(({ sides }) => sides));
  const details = await loadSpanDetails(app, new Set([...spans, ...failedSides].map(({ fact }) => fact)));
  const kept = await findKeptCauses(
    app,
    found.flatMap(({ letter, own }) => (own.tries.length === 0 ? letter : [])),
  );
  const texts = found.map(
    ({ letter, failures }) =>
      kept.get(letter) ?? describeCause(withCurrentGist(letter), describeFailures(failures, details)),
  );
  const causes = await resolveCauses(app, texts);
  const readLayer = await loadSpanLayers(spans, new CalleeMemory(app.store));
  const since = joins.reduce((first, joined) => Math.min(first, (joined?.operation.startedAt ?? Infinity) / 1000), now);
  const complete = await readCompleteness(app, since, now);
  return found.map(({ letter, joined, own, around }, at) => {
    const cause = causes.get(texts[at] as string) as Cause;
    const deduplicating = app.config.deadLetters.deduplicating.includes(letter.origin ?? "");
    const kind = classifyDeath({ letter, around, details });
    const subject = { letter, joined, own, around, details, cause, kind, deduplicating, complete, readLayer, now };
    const { verdict, defect, intent, effect } = assessDeadLetter(subject);
    return { verdict, defect, intent, effect, joined, own, around, cause, kind, replayEnd: findReplayEnd(subject) };
  });
}

/** Returns the parts of a judgement that are stored. */
export const toStoredJudgement = ({
  verdict,
  cause,
  joined,
}: Judgement): Pick<DeadLetter, "verdict" | "cause" | "operation"> => ({
  verdict,
  cause: cause.id,
  operation: joined?.operation.key ?? null,
});

export async function putNewCauses(writer: DeadLetterWriter, judgements: Judgement[]): Promise<void> {
  const causes = new Map(judgements.map(({ cause }) => [cause.id, cause]));
  for (const id of (await writer.causes([...causes.keys()])).keys()) causes.delete(id);
  await writer.putCauses([...causes.values()]);
}
