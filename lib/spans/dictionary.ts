const SLOT_BITS = 14;
const MIX = 0x9e3779b1;

const toDataView = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * Hashes only a few words. That is enough, because a hit is checked byte for byte, and a miss only stores a value
 * twice.
 */
function hashToSlot(view: DataView, start: number, length: number): number {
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

/**
 * Compares eight bytes at once, as doubles. Equal doubles have the same bytes, except for the sign of zero, which is
 * checked separately. NaN never equals itself, which only causes a miss.
 */
function eightBytesEqual(view: DataView, at: number, stored: DataView, storedAt: number): boolean {
  const value = view.getFloat64(at, true);
  return (
    value === stored.getFloat64(storedAt, true) &&
    (value !== 0 || view.getUint8(at + 7) === stored.getUint8(storedAt + 7))
  );
}

/** Numbers byte strings in the order in which they are first seen, and stores them end to end. */
export class ByteDictionary {
  /** The number of entries. Setting a lower count removes the latest entries. */
  count = 0;
  readonly #slots = new Uint16Array(1 << SLOT_BITS);
  #starts = new Int32Array(4096);
  #bytes = Buffer.allocUnsafeSlow(1 << 16);
  #view = toDataView(this.#bytes);

  /** The bytes of all entries. The view is valid until the next entry is added. */
  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#starts[this.count]);
  }

  entryLength(entry: number): number {
    return (this.#starts[entry + 1] as number) - (this.#starts[entry] as number);
  }

  intern(view: DataView, start: number, length: number): number {
    const slot = hashToSlot(view, start, length);
    const known = this.#slots[slot] as number;
    if (known < this.count && this.entryLength(known) === length) {
      const stored = this.#view;
      const from = this.#starts[known] as number;
      let at = 0;
      if (length < 8) {
        while (at < length && view.getUint8(start + at) === stored.getUint8(from + at)) at++;
        if (at === length) return known;
      } else {
        // Compare from the end, because values usually differ there.
        for (at = length - 8; eightBytesEqual(view, start + at, stored, from + at); at = Math.max(0, at - 8))
          if (at === 0) return known;
      }
    }
    this.#slots[slot] = this.count;
    return this.#append(view, start, length);
  }

  #append(view: DataView, start: number, length: number): number {
    const to = this.#starts[this.count] as number;
    if (to + length > this.#bytes.length || this.count + 2 > this.#starts.length) this.#grow(to + length);
    const stored = this.#view;
    let at = 0;
    for (; at + 4 <= length; at += 4) stored.setInt32(to + at, view.getInt32(start + at, true), true);
    for (; at < length; at++) stored.setUint8(to + at, view.getUint8(start + at));
    this.#starts[this.count + 1] = to + length;
    return this.count++;
  }

  #grow(size: number): void {
    this.#bytes = Buffer.concat([this.#bytes], Math.max(this.#bytes.length, 2 * size));
    this.#view = toDataView(this.#bytes);
    const starts = new Int32Array(Math.max(this.#starts.length, 2 * this.count + 2));
    starts.set(this.#starts);
    this.#starts = starts;
  }
}
