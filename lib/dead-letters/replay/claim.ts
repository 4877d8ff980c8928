import { sum } from "../../collections";
import { committed } from "../../ledger/rules/work";
import {
  type DeadLetter,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type Sent,
} from "../../store/dead-letters/store";
import type { BrokerConnection } from "../brokers/connection";
import { revise, toIds } from "../context";
import type { Judgement } from "../verdicts/judge";
import { reviewVerdicts } from "../verdicts/review";
import { makeBaseline, readBaseline } from "./baseline";
import { COPY, copyKey, obstacleTo } from "./eligibility";
import type { ReplayCandidate } from "./originals";

export const countDuplicates = ({ joined }: Judgement): number =>
  sum((joined?.operation.steps ?? []).map(({ attempts }) => Math.max(0, attempts.filter(committed).length - 1)));

type Twin = Pick<DeadLetter, "id" | "status"> & { sent: Sent };

/** Finds the dead letters that were already sent and may be copies of these, by their `copyKey`. */
async function twinsOf(writer: DeadLetterWriter, letters: DeadLetter[]): Promise<Map<string | undefined, Twin>> {
  const twins = [
    ...(await writer.find(
      "messageId",
      letters.flatMap(({ messageId }) => messageId ?? []),
    )),
    ...(await writer.find(
      "operation",
      letters.flatMap(({ messageId, operation }) => (messageId === null && operation?.text) || []),
    )),
  ];
  const live = twins.filter(({ sent, status }) => sent && sent.state !== "copy" && status !== "replaced");
  return new Map(live.map((twin) => [copyKey(twin), twin as Twin]));
}

/** A message that died after its copy was sent and closed is a new failure, which that replay does not settle. */
const isCopyOf = (twin: Twin, { id, deadAt }: DeadLetter): boolean =>
  twin.id !== id && (isOpen(twin.status) || deadAt <= twin.sent.at);

/**
 * Decides which candidates to send, from their state at this moment. Before any is published, its state `sending` and
 * its original are committed. Returns the dead letters to send, as they were before that commit.
 */
export async function claim(
  link: BrokerConnection,
  replay: Replay,
  candidates: ReplayCandidate[],
  now: number,
): Promise<DeadLetter[]> {
  const { app, source, cipher } = link;
  const before = await app.store.deadLetters.letters(toIds(candidates));
  const judgements = await reviewVerdicts(app, before, now);
  const judged = new Map(before.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const byId = new Map(candidates.map((each) => [each.id, each]));

  return app.store.deadLetters.write(async (writer) => {
    if ((await writer.replay(replay.id))?.state !== "running") return [];
    const letters = await writer.letters(toIds(candidates));
    const twins = await twinsOf(writer, letters);
    const sends = new Map<number, Sent>();
    const items = letters.map((letter): Omit<ReplayItem, "verdict"> => {
      const { id, status } = letter;
      const [key, judgement] = [copyKey(letter), judged.get(id) as Judgement];
      const twin = key === undefined ? undefined : twins.get(key);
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
        twin && isCopyOf(twin, letter)
          ? COPY
          : letter.sent && letter.sent.at > replay.plannedAt
            ? "another replay has sent it"
            : obstacleTo(letter, judgement.verdict, (byId.get(id) as ReplayCandidate).planned, replay, source);
      if (twin && why === COPY) sends.set(id, { ...sent, state: "copy", ...readBaseline(twin.sent) });
      if (!why) {
        sends.set(id, sent);
        twins.set(key, { id, status, sent });
      }
      return { replay: replay.id, letter: id, state: why ? "skipped" : "sending", why: why ?? "" };
    });
    const sending = letters.filter(({ id }) => sends.get(id)?.state === "sending");
    const fromBroker = sending.map(({ id }) => byId.get(id) as ReplayCandidate).filter(({ delivery }) => delivery);
    await writer.putCustody(fromBroker.map(({ id, original }) => [id, cipher.close(id, original)]));
    await writer.moveItems(items);
    await revise(writer, [...sends.keys()], ({ id }) => ({ sent: sends.get(id) }));
    return sending;
  });
}
