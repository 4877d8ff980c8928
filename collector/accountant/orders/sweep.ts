import { filterLinkMessages } from "../../../lib/ledger/assembly/link-messages";
import type { Fact } from "../../../lib/ledger/facts/fact";
import { repack } from "../../../lib/spans/repack";
import { Unpacker } from "../../../lib/spans/unpacker";
import { traceHash } from "../../../lib/store/hashes";
import { packBlock, unpackBlock } from "../../../lib/store/journal/blocks";
import type { Block, NewBlock } from "../../../lib/store/journal/journal";
import type { Partition } from "../../../lib/store/partition";
import { contains } from "../../../lib/store/ranges";
import type { Cycle } from "../cycle";
import { findNeededSpans } from "./needed-spans";

const SPANS_PER_OPERATION = 4;
const BLOCKS_TOGETHER = 256;
const spans = new Unpacker();

/** Returns false for a damaged block. Such a block has already been reported, and is left as it is. */
function tryWalk(block: Block, visit: () => void): boolean {
  try {
    spans.walk(unpackBlock(block), visit);
    return true;
  } catch {
    return false;
  }
}

/** Returns the block's entry for `JournalPartition.rewrite`, or no entry if the block does not change. */
function planRewrite(block: Block, isRemoved: (span: Unpacker) => boolean): [number, NewBlock | undefined][] {
  const counts = { needed: 0, removed: 0 };
  if (!tryWalk(block, () => void counts[isRemoved(spans) ? "removed" : "needed"]++)) return [];
  if (counts.needed === 0) return [[block.position, undefined]];
  if (counts.removed === 0) return [];
  const remaining = repack(unpackBlock(block), (span) => (isRemoved(span) ? undefined : 0)).get(0) ?? [];
  return [[block.position, packBlock(remaining, block.receivedAt)]];
}

/** Removes the traces in the partition's next blocks that nothing needs. The cursor is a journal position. */
export async function sweep(cycle: Cycle, cursor: number, until: number, limit: number): Promise<number | undefined> {
  const { ledger, progress } = cycle;
  const { sealed } = cycle.sealing;
  const { journal } = cycle.store.partitions[cycle.partition] as Partition;
  const blocks = (await journal.after(cursor, SPANS_PER_OPERATION * limit)).filter(({ position }) => position <= until);
  const sealedTraceIds = new Set<string>();
  for (const block of blocks)
    tryWalk(block, () => void (contains(sealed, spans.start) && sealedTraceIds.add(spans.traceId)));
  const found = await ledger.traces.find(Array.from(sealedTraceIds, traceHash), (id) => sealedTraceIds.has(id));
  const stored = [...found.values()];
  const needed = await findNeededSpans(cycle, stored);
  const isRemoved = ({ traceId, spanId, start }: Pick<Fact, "traceId" | "spanId" | "start">): boolean => {
    const own = needed.get(traceId);
    return sealedTraceIds.has(traceId) && own !== "whole" && !own?.has(spanId) && contains(sealed, start);
  };
  // Remove the trace's spans from other blocks too. A part of a trace could be counted as something else.
  const removed = stored.flatMap(({ facts }) => facts.filter(isRemoved));
  const elsewhere = new Set(removed.map(({ block }) => block));
  for (const { position } of blocks) elsewhere.delete(position);
  for (const positions = [...elsewhere]; positions.length > 0; ) {
    const some = await journal.at(positions.splice(0, BLOCKS_TOGETHER));
    await journal.rewrite(new Map(some.flatMap((block) => planRewrite(block, isRemoved))));
  }
  await journal.rewrite(new Map(blocks.flatMap((block) => planRewrite(block, isRemoved))));
  await ledger.traces.remove(stored.flatMap(({ traceId, row }) => (needed.has(traceId) ? [] : row)));
  const shortened = stored.filter(({ traceId }) => needed.get(traceId) instanceof Set);
  await ledger.traces.save(
    shortened.map((trace) => {
      const facts = trace.facts.filter((fact) => !isRemoved(fact));
      return { ...trace, factsBlock: 0, facts, linkMessages: filterLinkMessages(facts, trace.linkMessages) };
    }),
  );
  progress.swept += removed.length;
  const last = blocks.at(-1)?.position;
  if (last) await ledger.blocks.dropSpanIndex({ from: cursor + 1, to: last + 1 });
  return last;
}
