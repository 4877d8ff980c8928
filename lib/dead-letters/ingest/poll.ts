import { formatCount } from "../../format";
import type { Broker, BrokerMessage, QueueReader, ReadPurpose } from "../brokers/broker";
import type { BrokerConnection } from "../brokers/connection";
import { reviseSource } from "../custody/state";
import { COUNTED, inspect, storeBrowsed } from "./browsing";
import { markMissing } from "./missing";
import { Reconciler } from "./reconciler";

/** A poll reads a queue from its head each time, so reading more than this would keep the broker busy permanently. */
const MOST_LOOKED_AT = 100_000;

/**
 * Yields batches until the queue ends or the caller stops. The messages that were not removed always go back to the
 * broker.
 */
export async function* readBatches(
  broker: Broker,
  purpose: ReadPurpose,
  stop?: AbortSignal,
): AsyncIterable<[BrokerMessage[], QueueReader]> {
  const reader = await broker.open(purpose, stop);
  try {
    for (let batch = await reader.read(); batch.length > 0; batch = await reader.read()) yield [batch, reader];
  } finally {
    await reader.close();
  }
}

/**
 * Records a queue's depth and, where reading does no harm, its messages. `partly` means that a replay is holding some
 * of the messages. Returns how many messages were read.
 */
export async function pollQueue(link: BrokerConnection, stop: AbortSignal, partly = false): Promise<number> {
  const { app, source } = link;
  const broker = await link.broker();
  const upTo = await app.store.deadLetters.lastId();
  const { depth, harm, shared, appendOnly } = await inspect(link);
  // Once a message has shown that the queue counts deliveries, browsing stays off until the queue is empty. After that
  // the type that the broker names is trusted again, but a configuration that forces browsing is not.
  if (depth === 0 && !shared && !partly && !("browse" in source && source.browse)) link.counted = false;
  let unread = harm ?? null;
  const pass = new Reconciler(app, "broker");
  if (!harm) {
    for await (const [batch] of readBatches(broker, "look")) {
      await storeBrowsed(link, pass, batch);
      if (stop.aborted) return 0;
      if (link.counted) unread = COUNTED;
      else if (!broker.incremental && pass.seen.size >= MOST_LOOKED_AT)
        unread = `only its first ${formatCount(MOST_LOOKED_AT)} are read`;
      if (unread) break;
    }
    // Check the depth again, because another reader may have been holding some messages.
    const whole = !partly && !unread && !broker.incremental && (await broker.inspect()).depth <= pass.seen.size;
    if (whole) await markMissing(link, pass, upTo);
  }
  const needsCustody = unread !== null && broker.restore !== undefined && !appendOnly;
  await app.store.deadLetters.write((writer) =>
    reviseSource(writer, source.name, (known) => ({
      depth: partly && !harm ? known.depth : depth,
      unread,
      needsCustody,
      counted: link.counted,
      checkedAt: Date.now(),
      failure: null,
    })),
  );
  return pass.seen.size;
}
