import { groupBy } from "../../collections";
import { type DeadLetter, type DeadLetterPlace, type DeadLetterWriter, isOpen } from "../../store/dead-letters/store";
import { GOODPUT, revise, toIds } from "../records";

/** The places from which a message can be replayed for the first time. */
const HAS_ORIGINAL: DeadLetterPlace[] = ["broker", "taking", "custody"];

/** A replayed message that the broker dead-letters again has failed, even if its spans looked like a success. */
const canBeSuperseded = (old: DeadLetter, successor: DeadLetter): boolean =>
  isOpen(old.status) || (old.status === "resolved" && old.id === successor.replayOf);

/**
 * Pairs each of these dead letters with the older one that it supersedes, if any. The older one was replayed, or was
 * known only from a span.
 */
async function findPredecessors(
  writer: DeadLetterWriter,
  letters: DeadLetter[],
): Promise<Map<number, [old: DeadLetter, successor: DeadLetter]>> {
  const named = await writer.letters(letters.flatMap(({ replayOf }) => replayOf ?? []));
  const sameId = await writer.find(
    "messageId",
    letters.flatMap(({ messageId }) => messageId ?? []),
  );
  const stated = await writer.find(
    "operation",
    letters.flatMap(({ operation }) => operation?.text ?? []),
  );
  const kept = await writer.inCustody(toIds([...named, ...sameId]));
  const byId = new Map(named.map((old) => [old.id, old]));
  const byMessage = groupBy(sameId, ({ messageId }) => messageId);
  const byOperation = new Map(stated.flatMap((old) => (old.format === "span" ? [[old.operation?.text, old]] : [])));

  const pairs = new Map<number, [DeadLetter, DeadLetter]>();
  for (const successor of byId.size + byMessage.size + byOperation.size > 0 ? letters : []) {
    const replayed = [byId.get(successor.replayOf ?? 0) ?? [], byMessage.get(successor.messageId) ?? []].flat().filter(
      (old) =>
        old.sent &&
        old.sent.state !== "copy" &&
        old.id < successor.id &&
        old.body === successor.body &&
        (old.id === successor.replayOf || old.fingerprint !== successor.fingerprint) &&
        !successor.sent &&
        // An imported or posted message cannot be replayed, so it does not supersede one whose original is stored.
        (HAS_ORIGINAL.includes(successor.place) || !kept.has(old.id)),
    );
    for (const old of [
      replayed.filter(({ queue }) => queue === successor.queue),
      byOperation.get(successor.operation?.text) ?? [],
    ].flat())
      if (canBeSuperseded(old, successor) && old.id !== successor.id && successor.format !== "span")
        pairs.set(old.id, [old, successor]);
  }
  return pairs;
}

/**
 * One message must be one open dead letter. Closes the dead letters that these supersede, and passes their owners on.
 */
export async function closeSuperseded(writer: DeadLetterWriter, letters: DeadLetter[], now: number): Promise<void> {
  const pairs = [...(await findPredecessors(writer, letters)).values()];
  if (pairs.length === 0) return;
  const superseded = pairs.map(([old]) => old);
  const predecessors = new Map(pairs.map(([old, successor]) => [successor.id, old]));
  await revise(writer, toIds(superseded), () => ({ status: "replaced", closedAt: now }));
  await revise(writer, [...predecessors.keys()], ({ id, status }) => {
    const { owner, sent } = predecessors.get(id) as DeadLetter;
    return {
      ...(status === "unclaimed" && owner && { status: "claimed", owner }),
      ...(sent && sent.state !== "copy" && { diedAfter: sent }),
    };
  });
  await writer.dropCustody(toIds(superseded));
  await writer.moveItems(
    superseded.flatMap(({ id, sent }) => (sent ? { replay: sent.replay, letter: id, state: "died", why: "" } : [])),
  );
  for (const [old, successor] of pairs) {
    const note = old.sent ? "It died again." : "The message itself was found.";
    await writer.record(
      { at: now, actor: GOODPUT, action: "replaced", about: `#${old.id} by #${successor.id}`, note },
      [old.id, successor.id],
    );
  }
}
