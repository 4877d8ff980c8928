// The entries that replays add to the audit trail. Each entry is linked to the messages that it concerns.
import { groupBy } from "../../collections";
import type { AuditEntry, DeadLetterWriter, ItemState, Replay, ReplayItem } from "../../store/dead-letters/store";
import { generaliseReason } from "./reasons";

/** Version 0.5.0 did not store who started a replay. */
export const findSender = ({ startedBy, actor }: Replay): string => startedBy ?? actor;

/** Why a replay's messages may be sent. */
export const explainSending = ({ override }: Pick<Replay, "override">): string =>
  override ?? "Only messages that are judged safe are sent.";

export const recordForReplay = (
  writer: DeadLetterWriter,
  replay: number,
  entry: Omit<AuditEntry, "about">,
  letters: number[],
): Promise<void> => writer.record({ ...entry, about: `replay ${replay}` }, letters);

export async function listItemsIn(writer: DeadLetterWriter, replay: number, states: ItemState[]): Promise<number[]> {
  const lists: number[][] = [];
  for (const state of states)
    lists.push((await writer.items(replay, state, 0, Number.MAX_SAFE_INTEGER)).map(({ letter }) => letter));
  return lists.flat();
}

/** Adds one entry for each reason for which these messages were left out. */
export async function recordSkips(
  writer: DeadLetterWriter,
  replay: number,
  { at, actor }: Pick<AuditEntry, "at" | "actor">,
  skipped: Pick<ReplayItem, "letter" | "why">[],
): Promise<void> {
  for (const [why, own] of groupBy(skipped, (item) => generaliseReason(item.why)))
    await recordForReplay(
      writer,
      replay,
      { at, actor, action: "leave out of replay", note: `${why[0]?.toUpperCase()}${why.slice(1)}.` },
      own.map(({ letter }) => letter),
    );
}
