// Browsing is reading messages and leaving them with the broker. All browsing goes through this file, so that it cannot
// use up a queue's delivery limit.
import type { DeadLetter } from "../../store/dead-letters/store";
import type { BrokerMessage, Inspection } from "../brokers/broker";
import type { BrokerConnection } from "../brokers/connection";
import { reviseSource } from "../custody/state";
import type { Reconciler } from "./reconciler";

export const COUNTED = "a message in it has x-delivery-count, so the queue may count a look as a delivery";

/** Returns what the broker says about the queue, combined with what the queue's messages have shown before. */
export async function inspect(link: BrokerConnection): Promise<Inspection> {
  const found = await (await link.broker()).inspect();
  link.counted ??= (await link.app.store.deadLetters.sources()).some(
    ({ name, counted }) => counted && name === link.source.name,
  );
  return { ...found, harm: found.harm ?? (link.counted ? COUNTED : undefined) };
}

/**
 * Stores a browsed batch and returns its dead letters. The caller must stop reading if `connection.counted` is then
 * true.
 */
export function storeBrowsed(link: BrokerConnection, pass: Reconciler, batch: BrokerMessage[]): Promise<DeadLetter[]> {
  const now = Date.now();
  if (!batch.some(({ counted }) => counted)) return pass.take(link.maskedMessagesOf(batch, now), now);
  link.counted = true;
  return pass.take(link.maskedMessagesOf(batch, now), now, async (writer, letters) => {
    await reviseSource(writer, link.source.name, () => ({ counted: true }));
    // Keep these originals, because this delivery may be the last that the queue's limit allows.
    const atRisk = letters.flatMap(({ id }, at) => (batch[at]?.counted ? { id, ...(batch[at] as BrokerMessage) } : []));
    await writer.putCustody(atRisk.map(({ id, original }) => [id, link.cipher.close(id, original)]));
  });
}
