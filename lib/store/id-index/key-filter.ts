// A filter says which epochs have a hash. It holds the hashes in order, at three bytes each, so it is never wrong. The
// filters of several epochs merge into one filter, which needs only one look-up.

import { EXTRA_BITS, extraHashBits } from "../hashes";

/** A hash's top 16 bits are its bucket, and are not stored. */
const BUCKETS = 2 ** 16;
const STARTS_BYTES = 4 * (BUCKETS + 1);
/** A tag holds a hash's extra bits. Above those it holds the epoch, counted from the filter's first epoch. */
const EPOCHS = 2 ** (8 - EXTRA_BITS);
const EXTRA = 2 ** EXTRA_BITS - 1;

/** Says that an epoch has a hash. */
export interface EpochMatch {
  epoch: number;
  hash: number;
}

export class KeyFilter {
  #epochs = 1;
  readonly #starts: Int32Array;
  readonly #lows: Uint16Array;
  readonly #tags: Uint8Array;

  constructor(
    readonly firstEpoch: number,
    readonly bytes: Buffer,
  ) {
    const { buffer, byteOffset, length } = bytes;
    const room = (length - STARTS_BYTES) / 3;
    this.#starts = new Int32Array(buffer, byteOffset, BUCKETS + 1);
    this.#lows = new Uint16Array(buffer, byteOffset + STARTS_BYTES, room);
    this.#tags = new Uint8Array(buffer, byteOffset + STARTS_BYTES + 2 * room, room);
  }

  /** Building is several times quicker if the hashes are nearly in order. */
  static build(epoch: number, hashes: Float64Array): KeyFilter {
    const filter = new KeyFilter(epoch, Buffer.alloc(STARTS_BYTES + 3 * hashes.length));
    const [starts, lows, tags] = [filter.#starts, filter.#lows, filter.#tags];
    for (let at = 0; at < hashes.length; at++) (starts[1 + ((hashes[at] as number) >>> 16)] as number)++;
    for (let bucket = 0; bucket < BUCKETS; bucket++) (starts[bucket + 1] as number) += starts[bucket] as number;
    const ends = starts.slice();
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      let place = (ends[hash >>> 16] as number)++;
      for (; place > (starts[hash >>> 16] as number) && (lows[place - 1] as number) > (hash & 0xffff); place--) {
        lows[place] = lows[place - 1] as number;
        tags[place] = tags[place - 1] as number;
      }
      lows[place] = hash & 0xffff;
      tags[place] = extraHashBits(hash);
    }
    return filter;
  }

  get endEpoch(): number {
    return this.firstEpoch + this.#epochs;
  }

  get #count(): number {
    return this.#starts[BUCKETS] as number;
  }

  /** Returns a copy with room to merge the following epochs. The room takes no memory until it is used. */
  copyWithRoom(): KeyFilter {
    const copy = new KeyFilter(this.firstEpoch, Buffer.alloc(STARTS_BYTES + 3 * EPOCHS * this.#count));
    copy.#epochs = 0;
    copy.tryMerge(this);
    return copy;
  }

  /** Merges the next epoch's filter into this filter. Returns false, and changes nothing, if there is no room. */
  tryMerge(next: KeyFilter): boolean {
    if (this.#epochs === EPOCHS || this.#count + next.#count > this.#lows.length) return false;
    const epoch = this.#epochs++ << EXTRA_BITS;
    for (let bucket = BUCKETS - 1; bucket >= 0; bucket--) this.#mergeBucket(bucket, next, epoch);
    return true;
  }

  /** Merges from the back, so that no entry is overwritten before it has moved. */
  #mergeBucket(bucket: number, next: KeyFilter, epoch: number): void {
    const lows = this.#lows;
    const tags = this.#tags;
    const first = this.#starts[bucket] as number;
    const nextFirst = next.#starts[bucket] as number;
    let own = (this.#starts[bucket + 1] as number) - 1;
    let shift = next.#starts[bucket + 1] as number;
    this.#starts[bucket + 1] = own + 1 + shift;
    for (; ; shift--) {
      const low = shift > nextFirst ? (next.#lows[shift - 1] as number) : -1;
      for (; own >= first && (lows[own] as number) > low; own--) {
        lows[own + shift] = lows[own] as number;
        tags[own + shift] = tags[own] as number;
      }
      if (low < 0) return;
      lows[own + shift] = low;
      tags[own + shift] = (next.#tags[shift - 1] as number) | epoch;
    }
  }

  /** Adds to `found` a match for each epoch that has one of the hashes. */
  findMatches(hashes: readonly number[], found: EpochMatch[]): void {
    const starts = this.#starts;
    const lows = this.#lows;
    // Hashes are spread evenly, so each hash is stored close to the place that its value suggests.
    const guesses = new Int32Array(hashes.length);
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      const first = starts[hash >>> 16] as number;
      guesses[at] = first + (((starts[(hash >>> 16) + 1] as number) - first) * (hash & 0xffff)) / BUCKETS;
    }
    // This loop is short enough for the processor to overlap many of its memory reads.
    const fetched = new Uint16Array(hashes.length);
    for (let at = 0; at < hashes.length; at++) fetched[at] = lows[guesses[at] as number] as number;
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] as number;
      const low = hash & 0xffff;
      const first = starts[hash >>> 16] as number;
      const end = starts[(hash >>> 16) + 1] as number;
      let place = guesses[at] as number;
      if ((fetched[at] as number) < low) while (place < end && (lows[place] as number) < low) place++;
      else while (place > first && (lows[place - 1] as number) >= low) place--;
      for (; place < end && lows[place] === low; place++) {
        const tag = this.#tags[place] as number;
        if ((tag & EXTRA) === extraHashBits(hash)) found.push({ epoch: this.firstEpoch + (tag >> EXTRA_BITS), hash });
      }
    }
  }
}

/** The filters of consecutive closed epochs. */
export class EpochFilters {
  #merged: KeyFilter[] = [];

  constructor(public firstEpoch: number) {}

  get isEmpty(): boolean {
    return this.#merged.length === 0;
  }

  add(filter: KeyFilter): void {
    if (!this.#merged.at(-1)?.tryMerge(filter)) this.#merged.push(filter.copyWithRoom());
  }

  dropFirst(): void {
    this.firstEpoch++;
    this.#merged = this.#merged.filter(({ endEpoch }) => endEpoch > this.firstEpoch);
  }

  findMatches(hashes: readonly number[]): EpochMatch[] {
    const found: EpochMatch[] = [];
    for (const filter of this.#merged) filter.findMatches(hashes, found);
    return found.filter(({ epoch }) => epoch >= this.firstEpoch);
  }
}
