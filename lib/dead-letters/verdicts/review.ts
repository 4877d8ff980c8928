import { type DeadLetter, type DeadLetterWriter, isOpen } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { closeSuperseded } from "../ingest/superseded";
import { GOODPUT, revise, toIds } from "../records";
import { isNewFailure, recordFailures } from "../replay/failures";
import { type Judgement, judgeDeadLetters, putNewCauses, toStoredJudgement } from "./judge";

/** A dead letter is finished once its work is done, unless the message itself is still waiting somewhere. */
const isFinished = ({ format, status }: DeadLetter, { verdict, replayEnd }: Judgement): boolean =>
  isOpen(status) && (replayEnd === "done" || (format === "span" && verdict === "already_done"));

const hasJudgementChanged = (letter: DeadLetter, { verdict, cause, joined }: Judgement): boolean =>
  letter.verdict !== verdict || letter.cause !== cause.id || letter.operation?.text !== joined?.operation.key.text;

async function resolveFinished(writer: DeadLetterWriter, letters: DeadLetter[], now: number): Promise<void> {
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
  const findJudgement = ({ id }: DeadLetter): Judgement => judged.get(id) as Judgement;
  const changed = letters.filter((letter) => hasJudgementChanged(letter, findJudgement(letter)));
  const finished = letters.filter((letter) => isFinished(letter, findJudgement(letter)));
  const failed = letters.filter((letter) => isNewFailure(letter, findJudgement(letter).replayEnd));
  if (changed.length + finished.length + failed.length === 0) return judgements;

  await app.store.deadLetters.write(async (writer) => {
    await putNewCauses(writer, changed.map(findJudgement));
    await revise(writer, toIds(changed), (letter) => toStoredJudgement(findJudgement(letter)));
    await resolveFinished(writer, finished, now);
    await recordFailures(writer, failed);
    await closeSuperseded(
      writer,
      await writer.letters(toIds(changed.filter(({ operation }) => operation === null))),
      now,
    );
  });
  return judgements;
}
