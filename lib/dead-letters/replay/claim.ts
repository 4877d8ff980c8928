import { sum } from "../../collections";
import { hasCommitted } from "../../ledger/rules/work";
import type { DeadLetter, Replay, ReplayItem, Sent } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { type GroupOrder, holdsGroupBack } from "../group-order";
import { revise, toIds } from "../records";
import type { Judgement } from "../verdicts/judge";
import { reviewVerdicts } from "../verdicts/review";
import { makeBaseline, readBaseline } from "./baseline";
import { copyKey, findObstacle, findSentCopies, isCopyOf } from "./eligibility";
import type { ReplayCandidate } from "./originals";
import { COPY_REASON, heldReason, NOT_KEPT_REASON } from "./reasons";
import { findSender, recordSkips } from "./trail";

export const countDuplicates = ({ joined }: Judgement): number =>
  sum((joined?.operation.steps ?? []).map(({ attempts }) => Math.max(0, attempts.filter(hasCommitted).length - 1)));

/**
 * Decides which candidates to send, from their state at this moment. Before any is published, its state `sending` and
 * its original are committed. Returns the dead letters to send, as they were before that commit. Returns undefined if a
 * person has paused, aborted or taken over the replay.
 */
export async function claimCandidates(
  connection: BrokerConnection,
  replay: Replay,
  order: GroupOrder,
  candidates: ReplayCandidate[],
  now: number,
): Promise<DeadLetter[] | undefined> {
  const { app, source, cipher } = connection;
  const before = await app.store.deadLetters.letters(toIds(candidates));
  const judgements = await reviewVerdicts(app, before, now);
  const judged = new Map(before.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const byId = new Map(candidates.map((each) => [each.id, each]));

  return app.store.deadLetters.write(async (writer) => {
    const { state, startedBy } = (await writer.replay(replay.id)) as Replay;
    if (state !== "running" || startedBy !== replay.startedBy) return undefined;
    const current = new Map((await writer.letters(toIds(candidates))).map((letter) => [letter.id, letter]));
    const letters = candidates.flatMap(({ id }) => current.get(id) ?? []);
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
      if (isCopyOf(sentCopy, letter)) {
        sends.set(id, { ...sent, state: "copy", ...readBaseline(sentCopy.sent) });
        return { replay: replay.id, letter: id, state: "skipped", why: COPY_REASON };
      }
      const { planned, original } = byId.get(id) as ReplayCandidate;
      const obstacle =
        findObstacle(letter, judgement.verdict, planned, replay, source) ??
        (original === undefined ? NOT_KEPT_REASON : undefined);
      if (obstacle && holdsGroupBack(letter)) order.block(id);
      const blocker = order.findBlocker(id);
      const why = obstacle ?? (blocker === undefined ? undefined : heldReason(blocker));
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
    const skipped = items.filter((item) => item.state === "skipped");
    await recordSkips(writer, replay.id, { at: now, actor: findSender(replay) }, skipped);
    await revise(writer, [...sends.keys()], ({ id }) => ({ sent: sends.get(id) }));
    return sending;
  });
}
