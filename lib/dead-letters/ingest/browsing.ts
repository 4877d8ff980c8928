// Every read that leaves messages with the broker goes through here, so that none can wear out a delivery limit.
import type { DeadLetter } from "../../store/dead-letters/store";
import type { BrokerMessage, Inspection } from "../brokers/broker";
import type { BrokerConnection } from "../brokers/connection";
import { reviseSource } from "../custody/state";
import type { Reconciler } from "./reconciler";

export const COUNTED = "a message in it has x-delivery-count, so the queue may count a look as a delivery";

/** What the broker says of the queue, and what its messages have shown before. */
export async function inspect(link: BrokerConnection): Promise<Inspection> {
  const found = await (await link.broker()).inspect();
  link.counted ??= (await link.app.store.deadLetters.sources()).some(
    ({ name, counted }) => counted && name === link.source.name,
  );
  return { ...found, harm: found.harm ?? (link.counted ? COUNTED : undefined) };
}

/** Gives the dead letters of a batch that was browsed. Afterwards, `link.counted` says whether to stop. */
export function storeBrowsed(link: BrokerConnection, pass: Reconciler, batch: BrokerMessage[]): Promise<DeadLetter[]> {
  const now = Date.now();
  if (!batch.some(({ counted }) => counted)) return pass.take(link.maskedMessagesOf(batch, now), now);
  link.counted = true;
  return pass.take(link.maskedMessagesOf(batch, now), now, async (writer, letters) => {
    await reviseSource(writer, link.source.name, () => ({ counted: true }));
    // This delivery may be the last that its limit allows.
    const atRisk = letters.flatMap(({ id }, at) => (batch[at]?.counted ? { id, ...(batch[at] as BrokerMessage) } : []));
    await writer.putCustody(atRisk.map(({ id, original }) => [id, link.cipher.close(id, original)]));
  });
}
