// Finds the stored dead letter of each message, by its fingerprint or else by an alias.
import { groupBy } from "../../collections";
import type { DeadLetter, DeadLetterReader } from "../../store/dead-letters/store";
import { toSeconds } from "./fingerprint";
import type { ReadMessage } from "./masked-message";

// A replayed message that dies again may differ from its first death only in the header that Goodput added.
const isSameSource = (known: DeadLetter, { replayOf, queue, queueGuessed }: ReadMessage): boolean =>
  known.replayOf === replayOf && (known.queue === queue || known.queueGuessed || queueGuessed);

/** Whether the dead letter has the time that the broker gave this message, which a framework may have improved on. */
export const hasBrokerTime = ({ deadAt }: DeadLetter, { reading: { brokerTime } }: ReadMessage): boolean =>
  brokerTime !== undefined && toSeconds(deadAt) === toSeconds(brokerTime);

/** Whether a dead letter that was found through an alias can be the same death as this message. */
function isSameDeath(known: DeadLetter, message: ReadMessage): boolean {
  const { deadAt, reason, format } = message;
  const isSameTime =
    known.timeOf === "sighting" || toSeconds(known.deadAt) === toSeconds(deadAt) || hasBrokerTime(known, message);
  // A table has nothing but its cells to tell two deaths apart.
  const isOtherFailure = format === "csv" && known.reason !== null && !reason?.includes(known.reason);
  return (isSameTime || message.timeOf === "sighting") && !isOtherFailure;
}

/** No dead letter matches two messages. `isFree` says whether a dead letter may be matched at all. */
export async function findMatches(
  reader: DeadLetterReader,
  messages: ReadMessage[],
  isFree: (known: DeadLetter) => boolean,
): Promise<(DeadLetter | undefined)[]> {
  const matches: (DeadLetter | undefined)[] = messages.map(() => undefined);
  // Every message's own fingerprint comes before any alias.
  for (const byAlias of [false, true]) {
    const keys = messages.map(({ fingerprint, reading }, at) =>
      matches[at] ? [] : byAlias ? reading.aliases : [fingerprint],
    );
    const taken = new Set(matches.map((known) => known?.id));
    const found = await reader.find("fingerprint", keys.flat());
    const waiting = groupBy(
      found.filter((known) => isFree(known) && !taken.has(known.id)),
      ({ fingerprint }) => fingerprint,
    );
    for (const [at, message] of messages.entries()) {
      const fits = (known: DeadLetter): boolean =>
        isSameSource(known, message) && (!byAlias || isSameDeath(known, message));
      for (const key of keys[at] ?? []) {
        const own = waiting.get(key) ?? [];
        const index = matches[at] ? -1 : own.findIndex(fits);
        if (index >= 0) matches[at] = own.splice(index, 1)[0];
      }
    }
  }
  return matches;
}
