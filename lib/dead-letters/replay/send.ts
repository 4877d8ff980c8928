import { LeftOutError, NotSentError } from "../../brokers/broker";
import { GOODPUT_HEADERS } from "../../brokers/message";
import type {
  DeadLetter,
  DeadLetterPlace,
  DeadLetterWriter,
  ItemState,
  Replay,
  Sent,
} from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { revise } from "../records";
import { claimCandidates } from "./claim";
import { targetQueue } from "./eligibility";
import type { OriginalFinder, ReplayCandidate } from "./originals";

/** How an attempt to send one message ended. */
type SendEnding =
  | { state: "sent"; as: string | undefined; place: DeadLetterPlace }
  | { state: "doubt" }
  | { state: "waiting" | "skipped"; why: string; before: DeadLetter };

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
  const stillWithBroker = (ending: SendEnding): boolean =>
    "before" in ending && ending.before.place === "broker" && ending.before.sent === null;
  await writer.dropCustody(ids.filter((id) => stillWithBroker(findEnding(id))));
  const actions: [ItemState, string][] = [
    ["sent", "replay"],
    ["doubt", "replay, in doubt"],
  ];
  for (const [state, action] of actions) {
    const own = ids.filter((id) => findEnding(id).state === state);
    if (own.length > 0)
      await writer.record(
        { at: Date.now(), actor: replay.actor, action, about: `replay ${replay.id}`, note: replay.override ?? "" },
        own,
      );
  }
}

/** Marks as in doubt every send whose ending was never recorded. */
export async function markUnfinishedInDoubt(writer: DeadLetterWriter, replay: Replay): Promise<void> {
  const sending = await writer.items(replay.id, "sending", 0, Number.MAX_SAFE_INTEGER);
  if (sending.length > 0)
    await recordEndings(writer, replay, new Map(sending.map(({ letter }) => [letter, { state: "doubt" }])));
}

/**
 * Publishes the candidates that may still be sent. Each message that the broker confirms is removed from the
 * dead-letter queue.
 */
export async function sendCandidates(
  connection: BrokerConnection,
  replay: Replay,
  finder: OriginalFinder,
  candidates: ReplayCandidate[],
): Promise<SendResult> {
  const broker = await connection.broker();
  const byId = new Map(candidates.map((each) => [each.id, each]));
  const endings = new Map<number, SendEnding>();
  const confirmed: [DeadLetter, as: string | undefined][] = [];
  let failure: unknown;
  const publish = async (letter: DeadLetter): Promise<void> => {
    const { original } = byId.get(letter.id) as ReplayCandidate;
    const addedHeaders = { [GOODPUT_HEADERS.kind]: "replay", [GOODPUT_HEADERS.replayOf]: String(letter.id) };
    try {
      const target = targetQueue(letter, connection.source) as string;
      confirmed.push([letter, await broker.publish(target, original, addedHeaders, letter.sent !== null)]);
    } catch (error) {
      if (error instanceof LeftOutError)
        endings.set(letter.id, { state: "skipped", why: error.message, before: letter });
      else {
        failure ??= error;
        endings.set(
          letter.id,
          error instanceof NotSentError ? { state: "waiting", why: "", before: letter } : { state: "doubt" },
        );
      }
    }
  };
  await Promise.all((await claimCandidates(connection, replay, candidates, Date.now())).map(publish));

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
