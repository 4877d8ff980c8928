import { LeftOutError, NotSentError } from "../../brokers/broker";
import { GOODPUT_HEADERS } from "../../brokers/message";
import { groupBy } from "../../collections";
import type { DeadLetter, DeadLetterPlace, DeadLetterWriter, Replay, Sent } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { holdsGroupBack } from "../group-order";
import { revise, toIds } from "../records";
import { claimCandidates } from "./claim";
import { targetQueue } from "./eligibility";
import type { OriginalFinder, ReplayCandidate } from "./originals";
import { heldReason } from "./reasons";
import { explainSending, findSender, recordForReplay, recordSkips } from "./trail";

/** How an attempt to send one message ended. */
type SendEnding =
  | { state: "sent"; as: string | undefined; place: DeadLetterPlace }
  | { state: "doubt"; cause: string }
  /** `refusal` is the broker's, and is absent if the message was not tried. */
  | { state: "waiting"; refusal?: string; before: BeforeSending }
  | { state: "skipped"; why: string; before: BeforeSending };

interface BeforeSending {
  sent: DeadLetter["sent"];
  /** The original was stored only for this send, and the broker still has the message. */
  dropsOriginal: boolean;
}

export interface SendResult {
  sent: number[];
  /** The first failure to send, which stops the replay. */
  failure: unknown;
}

function buildPatch(ending: SendEnding, sent: Sent): Partial<DeadLetter> {
  switch (ending.state) {
    case "sent":
      return { sent: { ...sent, state: "sent", as: ending.as }, place: ending.place };
    case "doubt":
      return { sent: { ...sent, state: "doubt" } };
    case "waiting":
    case "skipped":
      return { sent: ending.before.sent };
  }
}

/** Returns the trail's entry for a message that was offered to the broker. */
function describeEnding(ending: SendEnding, replay: Replay): { action: string; note: string } | undefined {
  switch (ending.state) {
    case "sent":
      return { action: "replay", note: explainSending(replay) };
    case "doubt":
      return { action: "replay, in doubt", note: `The broker did not confirm it: ${ending.cause}.` };
    case "waiting":
      return ending.refusal ? { action: "replay, refused", note: `It was not sent: ${ending.refusal}.` } : undefined;
    case "skipped":
      return undefined;
  }
}

/** Records how the sends ended. A dead letter that the broker refused goes back to its earlier state. */
async function recordEndings(
  writer: DeadLetterWriter,
  replay: Replay,
  endings: Map<number, SendEnding>,
): Promise<void> {
  const findEnding = (id: number): SendEnding => endings.get(id) as SendEnding;
  const ids = await revise(writer, [...endings.keys()], ({ id, sent }) => buildPatch(findEnding(id), sent as Sent));
  // Move only the items that are still `sending`, because the ledger may already have seen a message end.
  const unsettled = await writer.items(replay.id, "sending", 0, Number.MAX_SAFE_INTEGER);
  await writer.moveItems(
    unsettled.flatMap((item) => {
      const ending = endings.get(item.letter);
      return ending ? { ...item, state: ending.state, why: "why" in ending ? ending.why : "" } : [];
    }),
  );
  const dropsOriginal = (ending: SendEnding): boolean => "before" in ending && ending.before.dropsOriginal;
  await writer.dropCustody(ids.filter((id) => dropsOriginal(findEnding(id))));

  const by = { at: Date.now(), actor: findSender(replay) };
  const described = ids.flatMap((id) => {
    const entry = describeEnding(findEnding(id), replay);
    return entry ? { id, entry } : [];
  });
  for (const alike of groupBy(described, ({ entry }) => JSON.stringify(entry)).values())
    await recordForReplay(writer, replay.id, { ...by, ...(alike[0] as (typeof alike)[number]).entry }, toIds(alike));
  const skipped = Array.from(endings).flatMap(([letter, ending]) =>
    ending.state === "skipped" ? { letter, why: ending.why } : [],
  );
  await recordSkips(writer, replay.id, by, skipped);
}

/** Marks as in doubt every send whose ending was never recorded. */
export async function markUnfinishedInDoubt(writer: DeadLetterWriter, replay: Replay): Promise<void> {
  const sending = await writer.items(replay.id, "sending", 0, Number.MAX_SAFE_INTEGER);
  const ending: SendEnding = { state: "doubt", cause: "the replay was cut short" };
  if (sending.length > 0) await recordEndings(writer, replay, new Map(sending.map(({ letter }) => [letter, ending])));
}

/**
 * Publishes the candidates that may still be sent. Each message that the broker confirms is removed from the
 * dead-letter queue. Returns undefined, having sent nothing, if a person has interrupted the run.
 */
export async function sendCandidates(
  connection: BrokerConnection,
  replay: Replay,
  finder: OriginalFinder,
  candidates: ReplayCandidate[],
): Promise<SendResult | undefined> {
  const { order } = finder;
  const broker = await connection.broker();
  const claimed = await claimCandidates(connection, replay, order, candidates, Date.now());
  if (!claimed) return undefined;
  const byId = new Map(candidates.map((each) => [each.id, each]));
  const letters = new Map(claimed.map((letter) => [letter.id, letter]));
  const endings = new Map<number, SendEnding>();
  const confirmed: [DeadLetter, as: string | undefined][] = [];
  let failure: unknown;
  const recallBefore = (id: number): BeforeSending => {
    const { place, sent } = letters.get(id) as DeadLetter;
    return { sent, dropsOriginal: place === "broker" && sent === null && byId.get(id)?.brokerMessage !== undefined };
  };
  const publish = async (id: number): Promise<boolean> => {
    const [letter, { original }] = [letters.get(id) as DeadLetter, byId.get(id) as ReplayCandidate];
    const addedHeaders = { [GOODPUT_HEADERS.kind]: "replay", [GOODPUT_HEADERS.replayOf]: String(id) };
    try {
      const target = targetQueue(letter, connection.source) as string;
      confirmed.push([letter, await broker.publish(target, original, addedHeaders, letter.sent !== null)]);
      return true;
    } catch (error) {
      const [why, before] = [connection.describe(error), recallBefore(id)];
      if (error instanceof LeftOutError) {
        endings.set(id, { state: "skipped", why, before });
        if (!holdsGroupBack(letter)) return true;
        order.block(id);
        return false;
      }
      failure ??= error;
      endings.set(
        id,
        error instanceof NotSentError ? { state: "waiting", refusal: why, before } : { state: "doubt", cause: why },
      );
      return false;
    }
  };
  for (const id of await order.sendInOrder(toIds(claimed), publish)) {
    const [blocker, before] = [order.findBlocker(id), recallBefore(id)];
    endings.set(id, blocker ? { state: "skipped", why: heldReason(blocker), before } : { state: "waiting", before });
  }

  const sent = confirmed.map(([{ id }]) => id);
  const removed = await finder.remove(sent.map((id) => byId.get(id) as ReplayCandidate)).then(
    () => true,
    (error) => {
      failure ??= error;
      return false;
    },
  );
  for (const [{ id, place }, as] of confirmed) {
    // A message that may still be on the dead-letter queue keeps its place, so that it is recognised when it is read
    // again.
    const left = byId.get(id)?.brokerMessage ? removed : place !== "taking" && place !== "broker";
    endings.set(id, { state: "sent", as, place: left ? "replayed" : place });
  }
  if (endings.size > 0)
    await connection.app.store.deadLetters.write((writer) => recordEndings(writer, replay, endings));
  return { sent, failure };
}
