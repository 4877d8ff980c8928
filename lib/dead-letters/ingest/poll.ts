import type { Broker, BrokerMessage, QueueReader, ReadPurpose } from "../../brokers/broker";
import { formatCount } from "../../format";
import type { BrokerConnection } from "../connection";
import { reviseSource } from "../custody/state";
import { COUNTS_DELIVERIES, inspectQueue, storeBrowsed } from "./browsing";
import { markMissing } from "./missing";
import { Reconciler } from "./reconciler";

/** A poll reads a queue from its head each time, so reading more than this would keep the broker busy permanently. */
const MOST_POLLED = 100_000;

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
export async function pollQueue(connection: BrokerConnection, stop: AbortSignal, partly = false): Promise<number> {
  const { app, source } = connection;
  const broker = await connection.broker();
  const upTo = await app.store.deadLetters.lastId();
  const { depth, harm, shared, appendOnly } = await inspectQueue(connection);
  // Once a message has shown that the queue counts deliveries, browsing stays off until the queue is empty. After that
  // the type that the broker names is trusted again, but a configuration that forces browsing is not.
  if (depth === 0 && !shared && !partly && !broker.isBrowsingForced) connection.counted = false;
  let unread = harm ?? null;
  const reconciler = new Reconciler(app, "broker");
  if (!harm) {
    for await (const [batch] of readBatches(broker, "poll")) {
      await storeBrowsed(connection, reconciler, batch);
      if (stop.aborted) return 0;
      if (connection.counted) unread = COUNTS_DELIVERIES;
      else if (!broker.incremental && reconciler.seen.size >= MOST_POLLED)
        unread = `only its first ${formatCount(MOST_POLLED)} are read`;
      if (unread) break;
    }
    // Check the depth again, because another reader may have been holding some messages.
    const whole = !partly && !unread && !broker.incremental && (await broker.inspect()).depth <= reconciler.seen.size;
    if (whole) await markMissing(connection, reconciler, upTo);
  }
  const needsCustody = unread !== null && broker.restore !== undefined && !appendOnly;
  await app.store.deadLetters.write((writer) =>
    reviseSource(writer, source.name, (known) => ({
      depth: partly && !harm ? known.depth : depth,
      unread,
      needsCustody,
      counted: connection.counted,
      checkedAt: Date.now(),
      failure: null,
    })),
  );
  return reconciler.seen.size;
}
