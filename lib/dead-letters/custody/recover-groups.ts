import type { BrokerConnection } from "../connection";
import { readPages, revise, toIds } from "../records";

/** Version 0.5.0 did not store a message's group. This reads the missing groups from the originals in custody. */
export async function recoverGroups(connection: BrokerConnection): Promise<void> {
  const { app, source, cipher } = connection;
  const { readOriginal } = await connection.broker();
  if (!readOriginal) return;
  for await (const letters of readPages(app.store.deadLetters, { queue: source.name })) {
    const encrypted = await app.store.deadLetters.custody(toIds(letters.filter(({ order }) => !order)));
    if (encrypted.size === 0) continue;
    const messages = Array.from(encrypted, ([id, bytes]) => readOriginal(cipher.decrypt(id, bytes)));
    const masked = connection.maskMessages(messages, Date.now());
    const orders = new Map(Array.from(encrypted.keys(), (id, at) => [id, masked[at]?.described.order]));
    await app.store.deadLetters.write((writer) =>
      revise(writer, [...orders.keys()], ({ id }) => ({ order: orders.get(id) })),
    );
  }
}
