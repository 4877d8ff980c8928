const SLOT_BITS = 14;
const MIX = 0x9e3779b1;

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A few words are enough: a hit is checked byte for byte, and a miss only stores something twice. */
function slotOf(view: DataView, start: number, length: number): number {
  const end = start + length;
  let hash = length;
  if (length < 8) for (let at = start; at < end; at++) hash = (Math.imul(hash, 257) + view.getUint8(at)) | 0;
  else {
    hash ^= Math.imul(view.getInt32(start + (length >> 1) - 2, true), 0x85ebca6b);
    hash ^= Math.imul(view.getInt32(end - 8, true), 0xc2b2ae35);
    hash = (hash >>> 15) ^ hash ^ view.getInt32(end - 4, true);
  }
  return Math.imul(hash, MIX) >>> (32 - SLOT_BITS);
}

/** Eight bytes at once. Doubles that are equal have the same bytes but for the sign of zero, and NaN is only a miss. */
function sameEight(view: DataView, at: number, own: DataView, ownAt: number): boolean {
  const value = view.getFloat64(at, true);
  return value === own.getFloat64(ownAt, true) && (value !== 0 || view.getUint8(at + 7) === own.getUint8(ownAt + 7));
}

/** Numbers runs of bytes in the order in which they are first seen, and keeps them end to end. */
export class ByteDictionary {
  /** Lowering it forgets the latest entries. */
  count = 0;
  readonly #slots = new Uint16Array(1 << SLOT_BITS);
  #starts = new Int32Array(4096);
  #bytes = Buffer.allocUnsafeSlow(1 << 16);
  #view = viewOf(this.#bytes);

  /** Valid until the next entry is added. */
  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#starts[this.count]);
  }

  lengthOf(entry: number): number {
    return (this.#starts[entry + 1] as number) - (this.#starts[entry] as number);
  }

  intern(view: DataView, start: number, length: number): number {
    const slot = slotOf(view, start, length);
    const known = this.#slots[slot] as number;
    if (known < this.count && this.lengthOf(known) === length) {
      const own = this.#view;
      const from = this.#starts[known] as number;
      let at = 0;
      if (length < 8) {
        while (at < length && view.getUint8(start + at) === own.getUint8(from + at)) at++;
        if (at === length) return known;
      } else {
        // From the end, which is where values differ.
        for (at = length - 8; sameEight(view, start + at, own, from + at); at = Math.max(0, at - 8))
          if (at === 0) return known;
      }
    }
    this.#slots[slot] = this.count;
    return this.#append(view, start, length);
  }

  #append(view: DataView, start: number, length: number): number {
    const to = this.#starts[this.count] as number;
    if (to + length > this.#bytes.length || this.count + 2 > this.#starts.length) this.#grow(to + length);
    const own = this.#view;
    let at = 0;
    for (; at + 4 <= length; at += 4) own.setInt32(to + at, view.getInt32(start + at, true), true);
    for (; at < length; at++) own.setUint8(to + at, view.getUint8(start + at));
    this.#starts[this.count + 1] = to + length;
    return this.count++;
  }

  #grow(size: number): void {
    this.#bytes = Buffer.concat([this.#bytes], Math.max(this.#bytes.length, 2 * size));
    this.#view = viewOf(this.#bytes);
    const starts = new Int32Array(Math.max(this.#starts.length, 2 * this.count + 2));
    starts.set(this.#starts);
    this.#starts = starts;
  }
}
