import { sum } from "../../collections";
import { committed } from "../../ledger/work";
import {
  type DeadLetter,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type Sent,
} from "../../store/dead-letters";
import { idsOf, revise } from "../desk";
import type { Judgement } from "../judge";
import type { Link } from "../link";
import { review } from "../review";
import { baselineIn, baselineOf } from "./baseline";
import { COPY, copyKeyOf, obstacleTo } from "./eligibility";
import type { Candidate } from "./supply";

export const duplicatesIn = ({ joined }: Judgement): number =>
  sum((joined?.operation.steps ?? []).map(({ attempts }) => Math.max(0, attempts.filter(committed).length - 1)));

type Twin = Pick<DeadLetter, "id" | "status"> & { sent: Sent };

/** The dead letters that were sent, by what their copies have in common. */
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
  return new Map(live.map((twin) => [copyKeyOf(twin), twin as Twin]));
}

/** One that died after its twin was sent and closed is not settled by that. */
const isCopyOf = (twin: Twin, { id, deadAt }: DeadLetter): boolean =>
  twin.id !== id && (isOpen(twin.status) || deadAt <= twin.sent.at);

/**
 * Decides by each one's state at this moment. Before any is sent, it commits that it is being sent, with its original.
 * Gives those that are to be sent, as they were before.
 */
export async function claim(link: Link, replay: Replay, candidates: Candidate[], now: number): Promise<DeadLetter[]> {
  const { desk, source, seal } = link;
  const before = await desk.store.deadLetters.letters(idsOf(candidates));
  const judgements = await review(desk, before, now);
  const judged = new Map(before.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const byId = new Map(candidates.map((each) => [each.id, each]));

  return desk.store.deadLetters.write(async (writer) => {
    if ((await writer.replay(replay.id))?.state !== "running") return [];
    const letters = await writer.letters(idsOf(candidates));
    const twins = await twinsOf(writer, letters);
    const sends = new Map<number, Sent>();
    const items = letters.map((letter): Omit<ReplayItem, "verdict"> => {
      const { id, status } = letter;
      const [key, judgement] = [copyKeyOf(letter), judged.get(id) as Judgement];
      const twin = key === undefined ? undefined : twins.get(key);
      const sent: Sent = {
        state: "sending",
        replay: replay.id,
        at: now,
        duplicates: duplicatesIn(judgement),
        ...baselineOf(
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
            : obstacleTo(letter, judgement.verdict, (byId.get(id) as Candidate).planned, replay, source);
      if (twin && why === COPY) sends.set(id, { ...sent, state: "copy", ...baselineIn(twin.sent) });
      if (!why) {
        sends.set(id, sent);
        twins.set(key, { id, status, sent });
      }
      return { replay: replay.id, letter: id, state: why ? "skipped" : "sending", why: why ?? "" };
    });
    const sending = letters.filter(({ id }) => sends.get(id)?.state === "sending");
    const fromBroker = sending.map(({ id }) => byId.get(id) as Candidate).filter(({ delivery }) => delivery);
    await writer.putCustody(fromBroker.map(({ id, original }) => [id, seal.close(id, original)]));
    await writer.moveItems(items);
    await revise(writer, [...sends.keys()], ({ id }) => ({ sent: sends.get(id) }));
    return sending;
  });
}
