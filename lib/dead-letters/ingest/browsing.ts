// Browsing is reading messages and leaving them with the broker. All browsing goes through this file, so that it cannot
// use up a queue's delivery limit.

import type { BrokerMessage, Inspection } from "../../brokers/broker";
import type { DeadLetter } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { reviseSource } from "../custody/state";
import type { Reconciler } from "./reconciler";

export const COUNTS_DELIVERIES = "a message in it has x-delivery-count, so the queue may count a read as a delivery";

/** Returns what the broker says about the queue, combined with what the queue's messages have shown before. */
export async function inspectQueue(connection: BrokerConnection): Promise<Inspection> {
  const found = await (await connection.broker()).inspect();
  connection.counted ??= (await connection.app.store.deadLetters.sources()).some(
    ({ name, counted }) => counted && name === connection.source.name,
  );
  return { ...found, harm: found.harm ?? (connection.counted ? COUNTS_DELIVERIES : undefined) };
}

/**
 * Stores a browsed batch and returns its dead letters. The caller must stop reading if `connection.counted` is then
 * true.
 */
export function storeBrowsed(
  connection: BrokerConnection,
  reconciler: Reconciler,
  batch: BrokerMessage[],
): Promise<DeadLetter[]> {
  const now = Date.now();
  if (!batch.some(({ counted }) => counted)) return reconciler.reconcile(connection.maskMessages(batch, now), now);
  connection.counted = true;
  return reconciler.reconcile(connection.maskMessages(batch, now), now, async (writer, letters) => {
    await reviseSource(writer, connection.source.name, () => ({ counted: true }));
    // Keep these originals, because this delivery may be the last that the queue's limit allows.
    const atRisk = letters.flatMap(({ id }, at) => (batch[at]?.counted ? { id, ...(batch[at] as BrokerMessage) } : []));
    await writer.putCustody(atRisk.map(({ id, original }) => [id, connection.cipher.encrypt(id, original)]));
  });
}
