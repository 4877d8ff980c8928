import { NotSentError } from "../../brokers/broker";
import { type DeadLetter, type DeadLetterFilter, isOpen, STATUSES } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { readPages, revise, toIds } from "../records";
import { CUSTODY_PLACES } from "./state";
import { type CustodyProgress, drainQueue } from "./take";

const BATCH = 100;

/** Yields the dead letters that are between custody and the broker: first the open ones, and then the closed ones. */
async function* readBatchesInTransit({ app, source }: BrokerConnection): AsyncIterable<DeadLetter[]> {
  for (const status of [undefined, ...STATUSES.filter((each) => !isOpen(each))])
    for await (const page of readPages(app.store.deadLetters, { queue: source.name, place: "taking", status }))
      for (let at = 0; at < page.length; at += BATCH) yield page.slice(at, at + BATCH);
}

/**
 * Commits which dead letters will be returned, before any is published. A replayed message whose delivery has not been
 * seen may still be on its queue, so it is returned only when its replay is named.
 */
async function markForReturn({ app, source }: BrokerConnection, replay: number | undefined): Promise<void> {
  const filters: DeadLetterFilter[] = replay ? [{ replay }] : [{ place: "custody" }, { place: "replayed" }];
  const isToReturn = ({ place, sent }: DeadLetter): boolean =>
    CUSTODY_PLACES.includes(place) || (place === "replayed" && (!!replay || !!sent?.failed));
  for (const filter of filters)
    for await (const page of readPages(app.store.deadLetters, { ...filter, queue: source.name }))
      await app.store.deadLetters.write(async (writer) => {
        const kept = await writer.inCustody(toIds(page));
        await revise(writer, [...kept], (letter) => isToReturn(letter) && { place: "taking" });
      });
}

interface Restored {
  /** The dead letters that the queue is known to have. */
  kept: number[];
  /** The dead letters that were published and not refused. */
  published: Set<number>;
  failure?: unknown;
}

async function restoreBatch(connection: BrokerConnection, letters: DeadLetter[], restored: Restored): Promise<void> {
  const broker = await connection.broker();
  const encrypted = await connection.app.store.deadLetters.custody(toIds(letters));
  const originals = new Map(Array.from(encrypted, ([id, bytes]) => [id, connection.cipher.decrypt(id, bytes)]));
  const publish = async ({ id, fingerprint }: DeadLetter): Promise<void> => {
    restored.published.add(id);
    try {
      await broker.restore?.(originals.get(id), fingerprint);
      restored.kept.push(id);
    } catch (error) {
      restored.failure ??= error;
      if (error instanceof NotSentError) restored.published.delete(id);
    }
  };
  await Promise.all(letters.filter(({ id }) => originals.has(id)).map(publish));
  if (!broker.dropsOldest) return;
  // A queue at its length limit confirms a new message and drops an old one, so check the depth.
  const expected = restored.kept.splice(0);
  const { depth, shared } = await broker.inspect();
  if (!shared && depth < expected.length)
    throw new Error("the queue has a limit, and drops messages to make room. Every original is still kept here");
  restored.kept = expected;
}

/**
 * Puts the open messages in custody back on the dead-letter queue, together with the replayed messages that were seen
 * to fail. If `replay` is given, it returns the messages of that replay that are not done instead.
 *
 * The queue is drained first in two cases: if an earlier return was interrupted, to find which messages had arrived,
 * and if adding messages could push others out. The drained messages are returned too. An original is deleted only
 * after the queue is seen to have kept its message.
 */
export async function returnToQueue(
  connection: BrokerConnection,
  replay: number | undefined,
  progress: CustodyProgress,
  stop: AbortSignal,
): Promise<void> {
  const { deadLetters } = connection.app.store;
  const broker = await connection.broker();
  await broker.checkRestore?.();
  const { depth, shared } = await broker.inspect();
  const wasInterrupted =
    (await deadLetters.list({ queue: connection.source.name, place: "taking" }, undefined, 1)).length > 0;
  if (wasInterrupted && shared)
    throw new Error("another reader is holding some of the queue's messages, so try again once it has stopped");
  const drained =
    wasInterrupted || (broker.dropsOldest && depth > 0) ? (await drainQueue(connection, progress, stop)).seen : [];
  if (stop.aborted) return;
  const drainedOnly = new Set(wasInterrupted ? [] : drained);
  const onlyRequested = (ids: number[]): number[] => ids.filter((id) => !drainedOnly.has(id));
  await markForReturn(connection, replay);

  const restored: Restored = { kept: [], published: new Set() };
  let count = 0;
  for await (const letters of readBatchesInTransit(connection)) {
    await restoreBatch(connection, letters, restored).catch((error) => {
      restored.failure ??= error;
    });
    if (restored.failure) break;
    count += onlyRequested(toIds(letters)).length;
    await deadLetters.write((writer) => progress.count(writer, count));
    if (stop.aborted) return;
  }
  await deadLetters.write((writer) => progress.count(writer, onlyRequested(restored.kept).length));
  while (restored.kept.length > 0) {
    const ids = restored.kept.splice(0, 10 * BATCH);
    await deadLetters.write(async (writer) => {
      await writer.dropCustody(ids);
      await progress.record(writer, onlyRequested(await revise(writer, ids, () => ({ place: "broker" }))));
    });
  }
  if (!restored.failure) return;
  for await (const letters of readBatchesInTransit(connection)) {
    const unsent = toIds(letters).filter((id) => !restored.published.has(id));
    await deadLetters.write((writer) => revise(writer, unsent, () => ({ place: "custody" })));
  }
  throw restored.failure;
}
