import { sum } from "../../collections";
import { hasCommitted } from "../../ledger/rules/work";
import {
  type DeadLetter,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type Sent,
} from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { revise, toIds } from "../records";
import type { Judgement } from "../verdicts/judge";
import { reviewVerdicts } from "../verdicts/review";
import { makeBaseline, readBaseline } from "./baseline";
import { COPY_REASON, copyKey, findObstacle } from "./eligibility";
import type { ReplayCandidate } from "./originals";

export const countDuplicates = ({ joined }: Judgement): number =>
  sum((joined?.operation.steps ?? []).map(({ attempts }) => Math.max(0, attempts.filter(hasCommitted).length - 1)));

type SentCopy = Pick<DeadLetter, "id" | "status"> & { sent: Sent };

/** Finds the dead letters that were already sent and may be copies of these, by their `copyKey`. */
async function findSentCopies(
  writer: DeadLetterWriter,
  letters: DeadLetter[],
): Promise<Map<string | undefined, SentCopy>> {
  const sentCopies = [
    ...(await writer.find(
      "messageId",
      letters.flatMap(({ messageId }) => messageId ?? []),
    )),
    ...(await writer.find(
      "operation",
      letters.flatMap(({ messageId, operation }) => (messageId === null && operation?.text) || []),
    )),
  ];
  const live = sentCopies.filter(({ sent, status }) => sent && sent.state !== "copy" && status !== "replaced");
  return new Map(live.map((sentCopy) => [copyKey(sentCopy), sentCopy as SentCopy]));
}

/** A message that died after its copy was sent and closed is a new failure, which that replay does not settle. */
const isCopyOf = (sentCopy: SentCopy, { id, deadAt }: DeadLetter): boolean =>
  sentCopy.id !== id && (isOpen(sentCopy.status) || deadAt <= sentCopy.sent.at);

/**
 * Decides which candidates to send, from their state at this moment. Before any is published, its state `sending` and
 * its original are committed. Returns the dead letters to send, as they were before that commit.
 */
export async function claimCandidates(
  connection: BrokerConnection,
  replay: Replay,
  candidates: ReplayCandidate[],
  now: number,
): Promise<DeadLetter[]> {
  const { app, source, cipher } = connection;
  const before = await app.store.deadLetters.letters(toIds(candidates));
  const judgements = await reviewVerdicts(app, before, now);
  const judged = new Map(before.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const byId = new Map(candidates.map((each) => [each.id, each]));

  return app.store.deadLetters.write(async (writer) => {
    if ((await writer.replay(replay.id))?.state !== "running") return [];
    const letters = await writer.letters(toIds(candidates));
    const sentCopies = await findSentCopies(writer, letters);
    const sends = new Map<number, Sent>();
    const items = letters.map((letter): Omit<ReplayItem, "verdict"> => {
      const { id, status } = letter;
      const [key, judgement] = [copyKey(letter), judged.get(id) as Judgement];
      const sentCopy = key === undefined ? undefined : sentCopies.get(key);
      const sent: Sent = {
        state: "sending",
        replay: replay.id,
        at: now,
        duplicates: countDuplicates(judgement),
        ...makeBaseline(
          letter,
          judgement.around.deliveries.map(({ span }) => span.fact),
          now,
        ),
      };
      const why =
        sentCopy && isCopyOf(sentCopy, letter)
          ? COPY_REASON
          : letter.sent && letter.sent.at > replay.plannedAt
            ? "another replay has sent it"
            : findObstacle(letter, judgement.verdict, (byId.get(id) as ReplayCandidate).planned, replay, source);
      if (sentCopy && why === COPY_REASON) sends.set(id, { ...sent, state: "copy", ...readBaseline(sentCopy.sent) });
      if (!why) {
        sends.set(id, sent);
        sentCopies.set(key, { id, status, sent });
      }
      return { replay: replay.id, letter: id, state: why ? "skipped" : "sending", why: why ?? "" };
    });
    const sending = letters.filter(({ id }) => sends.get(id)?.state === "sending");
    const fromBroker = sending
      .map(({ id }) => byId.get(id) as ReplayCandidate)
      .filter(({ brokerMessage: delivery }) => delivery);
    await writer.putCustody(fromBroker.map(({ id, original }) => [id, cipher.encrypt(id, original)]));
    await writer.moveItems(items);
    await revise(writer, [...sends.keys()], ({ id }) => ({ sent: sends.get(id) }));
    return sending;
  });
}
