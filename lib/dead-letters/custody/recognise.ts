// Goodput recognises a message that it has returned or replayed by a header that it adds. This file recognises the
// messages that had no room for that header.
import type { BrokerMessage } from "../../brokers/broker";
import { type Fields, GOODPUT_HEADERS } from "../../brokers/message";
import { isOpen, STATUSES } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { readPages } from "../records";

interface Known {
  /** The headers that each returned message would have had, by its `returnedAs`. Several messages may be identical. */
  returned: Map<string, Fields[]>;
  /** The dead letter that each replayed message came from, by the id that the broker gave the replay. */
  replayed: Map<string, number>;
}

async function readKnown({ app, source }: BrokerConnection): Promise<Known> {
  const known: Known = { returned: new Map(), replayed: new Map() };
  for (const status of [undefined, ...STATUSES.filter((each) => !isOpen(each))])
    for await (const page of readPages(app.store.deadLetters, { queue: source.name, status }))
      for (const { id, place, sent, returnedAs, fingerprint, replayOf } of page) {
        if (sent?.as) known.replayed.set(sent.as, id);
        if (!returnedAs || (place !== "broker" && place !== "taking")) continue;
        const identical = known.returned.get(returnedAs) ?? [];
        identical.push({
          [GOODPUT_HEADERS.fingerprint]: fingerprint,
          ...(replayOf !== null && { [GOODPUT_HEADERS.replayOf]: String(replayOf) }),
        });
        known.returned.set(returnedAs, identical);
      }
  for (const identical of known.returned.values()) identical.reverse();
  return known;
}

/**
 * Returns a function that gives such messages the headers that they lack, for one reading of the queue. Their
 * originals are not changed.
 */
export function createRecogniser(connection: BrokerConnection): (batch: BrokerMessage[]) => Promise<void> {
  let known: Known | undefined;
  return async (batch) => {
    const { hashIfFull } = await connection.broker();
    for (const { message, original } of batch) {
      const hash = hashIfFull?.(original);
      if (hash === undefined) continue;
      known ??= await readKnown(connection);
      const { id, origin } = message.fromBroker ?? message;
      const replayOf = known.replayed.get(id ?? "");
      if (replayOf) message.headers[GOODPUT_HEADERS.replayOf] = String(replayOf);
      // A message that names its source queue was dead-lettered by the broker, and not returned by Goodput.
      else if (origin === undefined && !(GOODPUT_HEADERS.fingerprint in message.headers))
        Object.assign(message.headers, known.returned.get(hash)?.pop());
    }
  };
}
