import { NotSentError } from "../../brokers/broker";
import {
  type DeadLetter,
  type DeadLetterFilter,
  type DeadLetterPlace,
  isOpen,
  STATUSES,
} from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import { GroupOrder } from "../group-order";
import { readPages, revise, toIds } from "../records";
import { recoverGroups } from "./recover-groups";
import { CUSTODY_PLACES } from "./state";
import { type CustodyProgress, drainQueue } from "./take";

const BATCH = 100;

/** Lists the dead letters that are between custody and the broker, open or closed, in the order of first reading. */
async function listInTransit({ app, source }: BrokerConnection): Promise<number[]> {
  const ids: number[] = [];
  for (const status of [undefined, ...STATUSES.filter((each) => !isOpen(each))])
    for await (const page of readPages(app.store.deadLetters, { queue: source.name, place: "taking", status }))
      ids.push(...toIds(page));
  return ids.sort((a, b) => a - b);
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
  /** The dead letters that were published and not refused. The queue may have them. */
  published: Set<number>;
  failure?: unknown;
}

/** Stores what is needed to recognise the messages that have no room for their fingerprints. */
async function markFull(connection: BrokerConnection, originals: Map<number, unknown>): Promise<void> {
  const { hashIfFull } = await connection.broker();
  const hashes = new Map(Array.from(originals, ([id, original]) => [id, hashIfFull?.(original)]));
  const full = [...hashes.keys()].filter((id) => hashes.get(id) !== undefined);
  if (full.length > 0)
    await connection.app.store.deadLetters.write((writer) =>
      revise(writer, full, ({ id }) => ({ returnedAs: hashes.get(id) })),
    );
}

async function restoreBatch(
  connection: BrokerConnection,
  order: GroupOrder,
  ids: number[],
  restored: Restored,
): Promise<void> {
  const { deadLetters } = connection.app.store;
  const broker = await connection.broker();
  const letters = new Map((await deadLetters.letters(ids)).map((letter) => [letter.id, letter]));
  const encrypted = await deadLetters.custody(ids);
  const originals = new Map(Array.from(encrypted, ([id, bytes]) => [id, connection.cipher.decrypt(id, bytes)]));
  await markFull(connection, originals);
  const publish = async (id: number): Promise<boolean> => {
    restored.published.add(id);
    try {
      await broker.restore?.(originals.get(id), (letters.get(id) as DeadLetter).fingerprint);
      restored.kept.push(id);
      return true;
    } catch (error) {
      restored.failure ??= error;
      if (error instanceof NotSentError) restored.published.delete(id);
      return false;
    }
  };
  await order.sendInOrder(
    ids.filter((id) => originals.has(id)),
    publish,
  );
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
 * The queue is drained first if an earlier return was interrupted, to find which messages had arrived. It is also
 * drained if the returned messages could push others out, or would arrive behind later messages of their groups. The
 * drained messages are returned too. An original is deleted only after the queue is seen to have kept its message.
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
  const has = async (place: DeadLetterPlace): Promise<boolean> =>
    (await deadLetters.list({ queue: connection.source.name, place }, undefined, 1)).length > 0;
  const wasInterrupted = await has("taking");
  const mustKeepOrder =
    broker.ordersGroups &&
    connection.source.keepOrder !== "none" &&
    ((await has("custody")) || (await has("replayed")));
  if (shared && (wasInterrupted || mustKeepOrder))
    throw new Error("another reader is holding some of the queue's messages, so try again once it has stopped");
  const circumstance = "The queue was emptied before a return, and its messages are returned too.";
  const mustDrain = wasInterrupted || ((broker.dropsOldest || mustKeepOrder) && depth > 0);
  const drained = mustDrain ? (await drainQueue(connection, progress, stop, { circumstance })).seen : [];
  if (stop.aborted) return;
  const drainedOnly = new Set(wasInterrupted ? [] : drained);
  const onlyRequested = (ids: number[]): number[] => ids.filter((id) => !drainedOnly.has(id));
  await recoverGroups(connection);
  await markForReturn(connection, replay);
  const inTransit = await listInTransit(connection);
  const order = await GroupOrder.read(deadLetters, connection.source, inTransit);
  const returning = order.interleave(inTransit);

  const restored: Restored = { kept: [], published: new Set() };
  let count = 0;
  for (let at = 0; at < returning.length; at += BATCH) {
    const ids = returning.slice(at, at + BATCH);
    await restoreBatch(connection, order, ids, restored).catch((error) => {
      restored.failure ??= error;
    });
    if (restored.failure) break;
    count += onlyRequested(ids).length;
    await deadLetters.write((writer) => progress.count(writer, count));
    if (stop.aborted) return;
  }
  await deadLetters.write((writer) => progress.count(writer, onlyRequested(restored.kept).length));
  while (restored.kept.length > 0) {
    const ids = restored.kept.splice(0, 10 * BATCH);
    await deadLetters.write(async (writer) => {
      await writer.dropCustody(ids);
      await progress.record(writer, "return custody", await revise(writer, ids, () => ({ place: "broker" })));
    });
  }
  if (!restored.failure) return;
  const cause = `The return stopped: ${connection.describe(restored.failure)}.`;
  for (const left = await listInTransit(connection); left.length > 0; ) {
    const ids = left.splice(0, 10 * BATCH);
    const unsent = ids.filter((id) => !restored.published.has(id));
    const inDoubt = ids.filter((id) => restored.published.has(id));
    await deadLetters.write(async (writer) => {
      await progress.record(
        writer,
        "keep in custody",
        await revise(writer, unsent, () => ({ place: "custody" })),
        cause,
      );
      await progress.record(writer, "return custody, in doubt", inDoubt, cause);
    });
  }
  throw restored.failure;
}
