// The rules for whether a dead letter may be sent. The plan, the dry run and the run all apply them.
import { type BrokerSource, findDeclaration } from "../../brokers";
import {
  type DeadLetter,
  type DeadLetterReader,
  isOpen,
  type Replay,
  type Sent,
  type Verdict,
} from "../../store/dead-letters/store";
import { VERDICT_WORDS } from "../audit/words";
import { GONE_REASON, NOT_KEPT_REASON } from "./reasons";

export const targetQueue = ({ origin }: DeadLetter, { replay }: BrokerSource): string | null =>
  replay?.target ?? origin;

/**
 * Returns a key that is equal for copies of one message. A message with no id and no operation has no key, because
 * equal bodies may be separate requests.
 */
export function copyKey({ messageId, operation, origin, body }: DeadLetter): string | undefined {
  const identity = messageId ?? operation?.text;
  return identity === undefined ? undefined : JSON.stringify([identity, origin, body]);
}

type SentCopy = Pick<DeadLetter, "id" | "status"> & { sent: Sent };

/** Finds the dead letters that were already sent and may be copies of these, by their `copyKey`. */
export async function findSentCopies(
  reader: DeadLetterReader,
  letters: DeadLetter[],
): Promise<Map<string | undefined, SentCopy>> {
  const sentCopies = [
    ...(await reader.find(
      "messageId",
      letters.flatMap(({ messageId }) => messageId ?? []),
    )),
    ...(await reader.find(
      "operation",
      letters.flatMap(({ messageId, operation }) => (messageId === null && operation?.text) || []),
    )),
  ];
  const live = sentCopies.filter(({ sent, status }) => sent && sent.state !== "copy" && status !== "replaced");
  return new Map(live.map((sentCopy) => [copyKey(sentCopy), sentCopy as SentCopy]));
}

/** A message that died after its copy was sent and closed is a new failure, which that replay does not settle. */
export const isCopyOf = (sentCopy: SentCopy | undefined, { id, deadAt }: DeadLetter): sentCopy is SentCopy =>
  sentCopy !== undefined && sentCopy.id !== id && (isOpen(sentCopy.status) || deadAt <= sentCopy.sent.at);

function explainAbsence({ place }: DeadLetter): string | undefined {
  if (place === "gone") return GONE_REASON;
  return ["export", "span", "posted"].includes(place)
    ? "its original has not been found in the broker or in custody"
    : undefined;
}

export type OriginalLocation = "custody" | "broker" | { why: string };

/**
 * Says where a replay reads a dead letter's original, or why it cannot. `isStored` says whether the store has the
 * original, and `harm` says why the queue must not be read.
 */
export function locateOriginal(
  letter: DeadLetter,
  isStored: boolean,
  harm: string | undefined,
  source: BrokerSource,
): OriginalLocation {
  const absence = explainAbsence(letter);
  if (absence) return { why: absence };
  // A message that the broker also has is read from the broker, so that it leaves the dead-letter queue.
  if (isStored && (letter.place !== "broker" || harm)) return "custody";
  // A broker whose consumers all read the same log keeps a dead letter after its replay. The others remove it.
  if (letter.place !== "broker" && !findDeclaration(source).traits.replayReachesOtherConsumers)
    return { why: NOT_KEPT_REASON };
  return harm ? { why: `it is not in custody, and ${harm}` } : "broker";
}

/**
 * Returns why a dead letter must not be sent, or undefined if it may be. `planned` is the verdict that the operator
 * saw.
 */
export function findObstacle(
  letter: DeadLetter,
  verdict: Verdict,
  planned: Verdict,
  { override, plannedAt }: Pick<Replay, "override" | "plannedAt">,
  source: BrokerSource,
): string | undefined {
  if (letter.sent && letter.sent.at > plannedAt) return "another replay has sent it";
  if (!isOpen(letter.status)) return `it is ${letter.status}`;
  const absence = explainAbsence(letter);
  if (absence) return absence;
  if (targetQueue(letter, source) === null) return "it does not name its source queue: set replay.target";
  if (letter.sent && override === null) return "it has been replayed before";
  if (verdict === "safe") return undefined;
  const { label } = VERDICT_WORDS[verdict];
  if (verdict !== planned) return `the verdict has become “${label}”`;
  // An override covers only the verdict that the operator saw. A changed verdict was refused above.
  return override === null ? `the verdict is “${label}”` : undefined;
}
