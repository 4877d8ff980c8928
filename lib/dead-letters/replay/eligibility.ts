// The rules for whether a dead letter may be sent. Planning and sending both apply them.
import type { BrokerSource } from "../../brokers";
import { type DeadLetter, isOpen, type Replay, type Verdict } from "../../store/dead-letters/store";
import { VERDICT_WORDS } from "../audit/words";

export const COPY_REASON = "it is a copy of another that is sent";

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

/**
 * Returns why a dead letter must not be sent, or undefined if it may be. `planned` is the verdict that the operator
 * saw.
 */
export function findObstacle(
  letter: DeadLetter,
  verdict: Verdict,
  planned: Verdict,
  { override }: Pick<Replay, "override">,
  source: BrokerSource,
): string | undefined {
  if (!isOpen(letter.status)) return `it is ${letter.status}`;
  if (["export", "span", "posted"].includes(letter.place))
    return "its original has not been found in the broker or in custody";
  if (letter.place === "gone") return "the broker no longer has it";
  if (targetQueue(letter, source) === null) return "it does not name its source queue: set replay.target";
  if (letter.sent && override === null) return "it has been replayed before";
  if (verdict === "safe") return undefined;
  const { label } = VERDICT_WORDS[verdict];
  if (verdict !== planned) return `the verdict has become “${label}”`;
  // An override covers only the verdict that the operator saw. A changed verdict was refused above.
  return override === null ? `the verdict is “${label}”` : undefined;
}
