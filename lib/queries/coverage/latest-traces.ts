import { setImmediate } from "node:timers/promises";
import { groupBy } from "../../collections";
import type { Span } from "../../spans/span";
import { Unpacker } from "../../spans/unpacker";
import { unpackBlock } from "../../store/journal/blocks";
import { findBlocksOverlapping } from "../../store/journal/partitions";
import type { Store } from "../../store/store";
import { type Selection, toRange } from "../core/selection";

const MOST_SPANS = 10_000;
const MOST_BLOCKS = 500;

/** Returns the window's latest spans, grouped by trace. */
export async function loadLatestTraces(store: Store, selection: Selection): Promise<Span[][]> {
  const range = toRange(selection);
  const unpacker = new Unpacker();
  const spans: Span[] = [];
  for (const read of (await findBlocksOverlapping(store, range)).slice(0, MOST_BLOCKS)) {
    for (const block of await read()) {
      unpacker.walk(
        unpackBlock(block),
        () =>
          void (
            spans.length < MOST_SPANS &&
            unpacker.start >= range.from &&
            unpacker.start < range.to &&
            spans.push(unpacker.decode())
          ),
      );
    }
    if (spans.length >= MOST_SPANS) break;
    await setImmediate();
  }
  return [...groupBy(spans, ({ traceId }) => traceId).values()];
}
