import type { Attempt } from "../ledger/attempts";
import { stated } from "../ledger/attempts";
import { isConsumer } from "../ledger/entries";
import { completenessOf } from "../queries/sources";
import { standingOf } from "../store/backlog";
import type { Cause, DeadLetter, DeadLetterWriter } from "../store/dead-letters";
import type { Case } from "./case";
import { causeIdOf, causeOf, kindOf, OTHER_CAUSES } from "./cause";
import type { Desk } from "./desk";
import { type Joinable, join } from "./join";
import { type OwnStep, ownStepOf } from "./own-step";
import { type Assessment, assess } from "./verdict";

/** Beyond this many, reasons are varying in a way that was not normalised, and new ones share one cause. */
const MOST_CAUSES = 10_000;
const UNSEEN: OwnStep = { tries: [], ambiguous: false, others: [] };

export interface Judgement extends Assessment, Pick<Case, "joined" | "own" | "cause" | "kind"> {}

/** The innermost error of the last try that failed. */
function errorOf({ tries }: OwnStep): string | null {
  const failed = (attempt: Attempt): boolean => attempt.outcome !== "succeeded";
  let error: string | undefined;
  for (
    let attempt = tries.findLast(failed);
    attempt;
    attempt = attempt.children.findLast((child) => failed(child) && !isConsumer(child))
  )
    error = stated(attempt, ({ shape }) => shape.error) ?? error;
  return error ?? null;
}

async function causesOf({ store: { deadLetters } }: Desk, texts: string[]): Promise<Map<string, Cause>> {
  const ids = new Map([...new Set([...texts, OTHER_CAUSES])].map((text) => [text, causeIdOf(text)]));
  const known = await deadLetters.causes([...ids.values()]);
  let room = MOST_CAUSES - (await deadLetters.causeCount());
  const causeFor = (text: string, id: number): Cause => known.get(id) ?? { id, text, fixed: null };
  const other = causeFor(OTHER_CAUSES, causeIdOf(OTHER_CAUSES));
  return new Map(Array.from(ids, ([text, id]) => [text, known.has(id) || room-- > 0 ? causeFor(text, id) : other]));
}

async function completeness({ store, config }: Desk, since: number, now: number): Promise<Case["complete"]> {
  const { rebuilding } = await standingOf(store, now * 1000);
  const refusals = since < now ? await store.journal.refusals({ from: since * 1000, to: now * 1000 }) : [];
  const minutes = new Set(refusals.map(({ second }) => Math.floor(second / 60)));
  return {
    service: (name) => completenessOf(name, config) === "complete",
    // A span is sent soon after it ends.
    around: (time) => rebuilding === 0 && [0, 1].every((later) => !minutes.has(Math.floor(time / 60_000) + later)),
  };
}

/** Judges dead letters by what the ledger knows now. Nothing is written. */
export async function judge(desk: Desk, letters: Joinable[], now: number): Promise<Judgement[]> {
  if (letters.length === 0) return [];
  const joins = await join(desk, letters, now);
  const steps = letters.map((letter, at) => (joins[at] ? ownStepOf(joins[at], letter) : UNSEEN));
  const texts = letters.map((letter, at) => causeOf(letter, errorOf(steps[at] as OwnStep)));
  const causes = await causesOf(desk, texts);
  const kinds = new Map(Array.from(causes.keys(), (text) => [text, kindOf(text)]));
  const since = joins.reduce((first, joined) => Math.min(first, (joined?.operation.startedAt ?? Infinity) / 1000), now);
  const complete = await completeness(desk, since, now);
  return letters.map((letter, at) => {
    const text = texts[at] as string;
    const [joined, own, cause, kind] = [
      joins[at],
      steps[at] as OwnStep,
      causes.get(text) as Cause,
      kinds.get(text) as Case["kind"],
    ];
    const deduplicating = desk.config.deadLetters.deduplicating.includes(letter.origin ?? "");
    const { verdict, defect, intent, effect } = assess({
      letter,
      joined,
      own,
      cause,
      kind,
      deduplicating,
      complete,
      now,
    });
    return { verdict, defect, intent, effect, joined, own, cause, kind };
  });
}

/** What is stored of a judgement. */
export const filed = ({ verdict, cause, joined }: Judgement): Pick<DeadLetter, "verdict" | "cause" | "operation"> => ({
  verdict,
  cause: cause.id,
  operation: joined?.operation.key ?? null,
});

export async function putNewCauses(writer: DeadLetterWriter, judgements: Judgement[]): Promise<void> {
  const causes = new Map(judgements.map(({ cause }) => [cause.id, cause]));
  for (const id of (await writer.causes([...causes.keys()])).keys()) causes.delete(id);
  await writer.putCauses([...causes.values()]);
}
