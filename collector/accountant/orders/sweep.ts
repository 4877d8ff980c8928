import { linkMessagesAbout } from "../../../lib/ledger/assembly/link-messages";
import type { Fact } from "../../../lib/ledger/facts/fact";
import { repacked } from "../../../lib/spans/repack";
import { Unpacker } from "../../../lib/spans/unpacker";
import { encodeRemovals } from "../../../lib/store/codec/rows";
import { traceHash } from "../../../lib/store/id-index/hashes";
import { packBlock, unpackBlock } from "../../../lib/store/journal/blocks";
import type { Block, NewBlock } from "../../../lib/store/journal/journal";
import type { Partition } from "../../../lib/store/partition";
import { contains } from "../../../lib/store/ranges";
import type { Cycle } from "../cycle";
import { putTraces, storedTraces } from "../update-traces";
import { findNeededSpans } from "./needed";

const SPANS_PER_OPERATION = 4;
const BLOCKS_TOGETHER = 256;
const spans = new Unpacker();

/** False for a damaged block, which has been reported already and is left as it is. */
function walked(block: Block, visit: () => void): boolean {
  try {
    spans.walk(unpackBlock(block), visit);
    return true;
  } catch {
    return false;
  }
}

/** What becomes of a block, if it changes. */
function without(block: Block, goes: (span: Unpacker) => boolean): [number, NewBlock | undefined][] {
  const counts = { staying: 0, going: 0 };
  if (!walked(block, () => void counts[goes(spans) ? "going" : "staying"]++)) return [];
  if (counts.staying === 0) return [[block.position, undefined]];
  if (counts.going === 0) return [];
  return [
    [
      block.position,
      packBlock(repacked(unpackBlock(block), (span) => (goes(span) ? undefined : 0)).get(0) ?? [], block.receivedAt),
    ],
  ];
}

/** Removes the traces of the lane's next blocks that nothing needs. The cursor is a position. */
export async function sweep(cycle: Cycle, cursor: number, until: number, limit: number): Promise<number | undefined> {
  const {
    ledger,
    progress,
    sealing: { sealed },
  } = cycle;
  const { journal } = cycle.store.partitions[cycle.partition] as Partition;
  const blocks = (await journal.after(cursor, SPANS_PER_OPERATION * limit)).filter(({ position }) => position <= until);
  const old = new Set<string>();
  for (const block of blocks) walked(block, () => void (contains(sealed, spans.start) && old.add(spans.traceId)));
  const stored = [...(await storedTraces(cycle, (traceId) => old.has(traceId), Array.from(old, traceHash))).values()];
  const staying = await findNeededSpans(cycle, stored);
  const goes = ({ traceId, spanId, start }: Pick<Fact, "traceId" | "spanId" | "start">): boolean => {
    const own = staying.get(traceId);
    return old.has(traceId) && own !== "whole" && !own?.has(spanId) && contains(sealed, start);
  };
  // A trace goes whole, wherever its other spans are: a part of one could be counted as something else.
  const going = stored.flatMap(({ facts }) => facts.filter(goes));
  const elsewhere = new Set(going.map(({ block }) => block));
  for (const { position } of blocks) elsewhere.delete(position);
  for (const positions = [...elsewhere]; positions.length > 0; ) {
    const some = await journal.at(positions.splice(0, BLOCKS_TOGETHER));
    await journal.rewrite(new Map(some.flatMap((block) => without(block, goes))));
  }
  await journal.rewrite(new Map(blocks.flatMap((block) => without(block, goes))));
  await ledger.putTraces(
    encodeRemovals(
      cycle.bytes,
      stored.flatMap(({ traceId, row }) => (staying.has(traceId) ? [] : row)),
    ),
  );
  const shortened = stored.filter(({ traceId }) => staying.get(traceId) instanceof Set);
  await putTraces(
    cycle,
    shortened.map((trace) => {
      const facts = trace.facts.filter((fact) => !goes(fact));
      return { ...trace, leftIn: 0, facts, linkMessages: linkMessagesAbout(facts, trace.linkMessages) };
    }),
  );
  progress.swept += going.length;
  const last = blocks.at(-1)?.position;
  if (last) await ledger.dropSpanFilters({ from: cursor + 1, to: last + 1 });
  return last;
}
