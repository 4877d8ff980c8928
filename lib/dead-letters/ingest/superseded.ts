import { groupBy } from "../../collections";
import { type DeadLetter, type DeadLetterPlace, type DeadLetterWriter, isOpen } from "../../store/dead-letters/store";
import { GOODPUT, revise, toIds } from "../context";

/** The places from which a message can be replayed for the first time. */
const HAS_BYTES: DeadLetterPlace[] = ["broker", "taking", "custody"];

/** A replayed message that the broker dead-letters again has failed, even if its spans looked like a success. */
const mayGiveWay = (old: DeadLetter, heir: DeadLetter): boolean =>
  isOpen(old.status) || (old.status === "resolved" && old.id === heir.replayOf);

/**
 * Pairs each of these dead letters with the older one that it supersedes, if any. The older one was replayed, or was
 * known only from a span.
 */
async function predecessorsOf(
  writer: DeadLetterWriter,
  letters: DeadLetter[],
): Promise<Map<number, [old: DeadLetter, heir: DeadLetter]>> {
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
  for (const heir of byId.size + byMessage.size + byOperation.size > 0 ? letters : []) {
    const replayed = [byId.get(heir.replayOf ?? 0) ?? [], byMessage.get(heir.messageId) ?? []].flat().filter(
      (old) =>
        old.sent &&
        old.sent.state !== "copy" &&
        old.id < heir.id &&
        old.body === heir.body &&
        (old.id === heir.replayOf || old.fingerprint !== heir.fingerprint) &&
        !heir.sent &&
        // An imported or posted message cannot be replayed, so it does not supersede one whose original is stored.
        (HAS_BYTES.includes(heir.place) || !kept.has(old.id)),
    );
    for (const old of [
      replayed.filter(({ queue }) => queue === heir.queue),
      byOperation.get(heir.operation?.text) ?? [],
    ].flat())
      if (mayGiveWay(old, heir) && old.id !== heir.id && heir.format !== "span") pairs.set(old.id, [old, heir]);
  }
  return pairs;
}

/**
 * One message must be one open dead letter. Closes the dead letters that these supersede, and passes their owners on.
 */
export async function closeSuperseded(writer: DeadLetterWriter, letters: DeadLetter[], now: number): Promise<void> {
  const pairs = [...(await predecessorsOf(writer, letters)).values()];
  if (pairs.length === 0) return;
  const olds = pairs.map(([old]) => old);
  const owners = new Map(pairs.map(([old, heir]) => [heir.id, old.owner]));
  await revise(writer, toIds(olds), () => ({ status: "replaced", closedAt: now }));
  await revise(
    writer,
    [...owners.keys()],
    ({ id, status }) => status === "unclaimed" && !!owners.get(id) && { status: "claimed", owner: owners.get(id) },
  );
  await writer.dropCustody(toIds(olds));
  await writer.moveItems(
    olds.flatMap(({ id, sent }) => (sent ? { replay: sent.replay, letter: id, state: "died", why: "" } : [])),
  );
  for (const [old, heir] of pairs) {
    const note = old.sent ? "It died again." : "The message itself was found.";
    await writer.record({ at: now, actor: GOODPUT, action: "replaced", about: `#${old.id} by #${heir.id}`, note }, [
      old.id,
      heir.id,
    ]);
  }
}
