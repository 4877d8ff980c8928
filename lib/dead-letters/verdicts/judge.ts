// Loads the evidence for a batch of dead letters, and gives each a verdict.

import { CalleeMemory } from "../../queries/layers/callee-memory";
import { loadSpanLayers } from "../../queries/layers/span-callees";
import type { Cause, DeadLetter, DeadLetterWriter } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { readCompleteness } from "./completeness";
import { classifyDeath } from "./death-kind";
import { findReplayEnd, type ReplayEnd } from "./effect";
import { findCauses, findFailedFacts } from "./find-causes";
import type { VerdictInput } from "./input";
import { joinToOperations } from "./join";
import type { Joinable } from "./joined";
import { findOwnStep, type OwnStep } from "./own-step";
import { loadSpanDetails } from "./span-details";
import { findSurroundings, NO_SURROUNDINGS, surroundingSpans } from "./surroundings";
import { type Assessment, assessDeadLetter } from "./verdict";

const NO_OWN_STEP: OwnStep = { tries: [], ambiguous: false, others: [] };

export interface Judgement extends Assessment, Pick<VerdictInput, "joined" | "own" | "around" | "cause" | "kind"> {
  replayEnd: ReplayEnd | undefined;
}

/** Judges dead letters by what the ledger knows now. Nothing is written. */
export async function judgeDeadLetters(app: AppContext, letters: Joinable[], now: number): Promise<Judgement[]> {
  if (letters.length === 0) return [];
  const joins = await joinToOperations(app, letters, now);
  const found = letters.map((letter, at) => {
    const joined = joins[at];
    const own = joined ? findOwnStep(joined, letter) : NO_OWN_STEP;
    const around = joined ? findSurroundings(joined, own, letter) : NO_SURROUNDINGS;
    return { letter, joined, own, around, failed: letter.gist ? [] : findFailedFacts(own) };
  });
  const spans = found.flatMap(({ around }) => surroundingSpans(around));
  const facts = [...spans.map(({ fact }) => fact), ...found.flatMap(({ failed }) => failed)];
  const details = await loadSpanDetails(app, new Set(facts));
  const causes = await findCauses(
    app,
    found.map(({ letter, own, around, failed }) => ({ letter, own, around, failed, details })),
  );
  const readLayer = await loadSpanLayers(spans, new CalleeMemory(app.store));
  const since = joins.reduce((first, joined) => Math.min(first, (joined?.operation.startedAt ?? Infinity) / 1000), now);
  const complete = await readCompleteness(app, since, now);
  return found.map(({ letter, joined, own, around }, at) => {
    const cause = causes[at] as Cause;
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
