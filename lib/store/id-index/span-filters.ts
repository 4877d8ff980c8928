// An index of span ids would cost more than all other indexes together. So each long run of journal blocks gets a Bloom
// filter, and a search reads the blocks that no filter rules out. A missing filter only makes a search slower.

import type { Range } from "../ranges";
import type { SpanFilter, TableReader } from "../tables/tables";
import { buildBloomFilter, mayHold } from "./bloom";

/** This is one byte for each span. A search then reads the blocks of a few filters in a hundred for nothing. */
const SPANS_PER_BLOCK = 32;
const FILTERS_TOGETHER = 8;

/** Takes a packed id. Stored filters depend on the exact values that this returns. */
function hashSpanId(spanId: string): number {
  const high = Math.imul((spanId.charCodeAt(0) << 16) | spanId.charCodeAt(1), 0x85ebca77);
  const both = Math.imul(high ^ (high >>> 15) ^ (spanId.charCodeAt(2) << 16) ^ spanId.charCodeAt(3), 0x9e3779b1);
  return both ^ (both >>> 16);
}

/** Gathers the span ids of blocks that are taken one after another, forwards or backwards. */
export class SpanFilterBuilder {
  #hashes = new Int32Array(1024);
  #count = 0;
  #positions: Range = { from: 0, to: 0 };

  /** Call this before adding the spans of all the blocks at these positions. After a gap, the builder starts again. */
  extend({ from, to }: Range): void {
    if (from === this.#positions.to) this.#positions.to = to;
    else if (to === this.#positions.from) this.#positions.from = from;
    else [this.#positions, this.#count] = [{ from, to }, 0];
  }

  add(spanId: string): void {
    if (this.#count === this.#hashes.length) {
      const hashes = new Int32Array(2 * this.#count);
      hashes.set(this.#hashes);
      this.#hashes = hashes;
    }
    this.#hashes[this.#count++] = hashSpanId(spanId);
  }

  /** Returns the filter once the builder has this many spans, and then starts again. */
  take(spans: number): SpanFilter | undefined {
    if (this.#count < spans) return undefined;
    const filter = {
      ...this.#positions,
      bits: buildBloomFilter(this.#hashes.subarray(0, this.#count), SPANS_PER_BLOCK),
    };
    [this.#positions, this.#count] = [{ from: 0, to: 0 }, 0];
    return filter;
  }
}

/** Returns the positions before `end` whose blocks may hold a span with this packed id, newest first. */
export async function findSpanPositions(
  reader: Pick<TableReader, "readSpanFilters">,
  spanId: string,
  end: number,
): Promise<Range[]> {
  const ranges: Range[] = [];
  let [candidatesEnd, before] = [end, end];
  for (let more = true; more; ) {
    const filters = await reader.readSpanFilters(before, FILTERS_TOGETHER);
    for (const { from, to, bits } of filters) {
      before = from;
      if (mayHold(bits, hashSpanId(spanId))) continue;
      if (to < candidatesEnd) ranges.push({ from: to, to: candidatesEnd });
      candidatesEnd = from;
    }
    more = filters.length === FILTERS_TOGETHER;
  }
  return [...ranges, { from: 0, to: candidatesEnd }];
}
