import { setImmediate } from "node:timers/promises";
import {
  type DeadLetter,
  type DeadLetterFilter,
  type DeadLetterReader,
  type DeadLetterWriter,
  isOpen,
} from "../../store/dead-letters/store";
import { type AppContext, GOODPUT, revise, toIds } from "../context";
import { closeSuperseded } from "../ingest/superseded";
import { isNewFailure, recordFailures } from "../replay/failures";
import { type Judgement, judgeDeadLetters, putNewCauses, toStoredJudgement } from "./judge";

const PAGE = 1000;

/** Yields every dead letter that matches, a page at a time. Other work can run between pages. */
export async function* readPages(reader: DeadLetterReader, filter: DeadLetterFilter): AsyncIterable<DeadLetter[]> {
  for (let page = await reader.list(filter, undefined, PAGE); page.length > 0; ) {
    const { deadAt, id } = page.at(-1) as DeadLetter;
    yield page;
    await setImmediate();
    page = page.length < PAGE ? [] : await reader.list(filter, [deadAt, id], PAGE);
  }
}

/** A dead letter is finished once its work is done, unless the message itself is still waiting somewhere. */
const isFinished = ({ format, status }: DeadLetter, { verdict, replayEnd }: Judgement): boolean =>
  isOpen(status) && (replayEnd === "done" || (format === "span" && verdict === "already_done"));

const differs = (letter: DeadLetter, { verdict, cause, joined }: Judgement): boolean =>
  letter.verdict !== verdict || letter.cause !== cause.id || letter.operation?.text !== joined?.operation.key.text;

async function resolve(writer: DeadLetterWriter, letters: DeadLetter[], now: number): Promise<void> {
  const ids = await revise(
    writer,
    toIds(letters),
    ({ status }) => isOpen(status) && { status: "resolved", closedAt: now },
  );
  if (ids.length === 0) return;
  await writer.dropCustody(ids);
  await writer.moveItems(
    letters.flatMap(({ id, sent }) =>
      sent && sent.state !== "copy" ? { replay: sent.replay, letter: id, state: "done", why: "" } : [],
    ),
  );
  await writer.record(
    { at: now, actor: GOODPUT, action: "resolve", about: "", note: "The ledger saw its work complete." },
    ids,
  );
}

/** Judges dead letters again, stores what has changed, and resolves those whose work has been done. */
export async function reviewVerdicts(app: AppContext, letters: DeadLetter[], now: number): Promise<Judgement[]> {
  const judgements = await judgeDeadLetters(app, letters, now);
  const judged = new Map(letters.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const judgementOf = ({ id }: DeadLetter): Judgement => judged.get(id) as Judgement;
  const changed = letters.filter((letter) => differs(letter, judgementOf(letter)));
  const finished = letters.filter((letter) => isFinished(letter, judgementOf(letter)));
  const failed = letters.filter((letter) => isNewFailure(letter, judgementOf(letter).replayEnd));
  if (changed.length + finished.length + failed.length === 0) return judgements;

  await app.store.deadLetters.write(async (writer) => {
    await putNewCauses(writer, changed.map(judgementOf));
    await revise(writer, toIds(changed), (letter) => toStoredJudgement(judgementOf(letter)));
    await resolve(writer, finished, now);
    await recordFailures(writer, failed);
    await closeSuperseded(
      writer,
      await writer.letters(toIds(changed.filter(({ operation }) => operation === null))),
      now,
    );
  });
  return judgements;
}
