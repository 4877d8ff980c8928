const SLOT_BITS = 14;
const MIX = 0x9e3779b1;

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A few words are enough: a hit is checked byte for byte, and a miss only stores something twice. */
function slotOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  if (hash < 8) for (let at = start; at < end; at++) hash = Math.imul(hash, 257) + view.getUint8(at);
  else {
    hash = Math.imul(hash ^ view.getInt32(start + (hash >> 1) - 2, true), MIX);
    hash = Math.imul((hash >>> 15) ^ hash ^ view.getInt32(start + 4, true), MIX);
    hash = Math.imul((hash >>> 15) ^ hash ^ view.getInt32(end - 8, true), MIX);
    hash = (hash >>> 15) ^ hash ^ view.getInt32(end - 4, true);
  }
  return Math.imul(hash, MIX) >>> (32 - SLOT_BITS);
}

/** Numbers runs of bytes in the order in which they are first seen, and keeps them end to end. */
export class Dictionary {
  /** Lowering it forgets the latest entries. */
  count = 0;
  readonly #slots = new Int32Array(1 << SLOT_BITS);
  readonly #starts = [0];
  #bytes = Buffer.allocUnsafeSlow(1 << 16);
  #view = viewOf(this.#bytes);

  /** Valid until the next entry is added. */
  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#starts[this.count]);
  }

  lengthOf(entry: number): number {
    return (this.#starts[entry + 1] as number) - (this.#starts[entry] as number);
  }

  intern(view: DataView, start: number, end: number): number {
    const slot = slotOf(view, start, end);
    const known = this.#slots[slot] as number;
    if (known < this.count && this.#holds(known, view, start, end)) return known;
    this.#slots[slot] = this.count;
    this.#append(view, start, end);
    return this.count++;
  }

  #holds(entry: number, view: DataView, start: number, end: number): boolean {
    if (this.lengthOf(entry) !== end - start) return false;
    const own = this.#view;
    const shift = (this.#starts[entry] as number) - start;
    let at = start;
    for (; at + 4 <= end; at += 4) if (view.getInt32(at, true) !== own.getInt32(at + shift, true)) return false;
    for (; at < end; at++) if (view.getUint8(at) !== own.getUint8(at + shift)) return false;
    return true;
  }

  #append(view: DataView, start: number, end: number): void {
    const shift = (this.#starts[this.count] as number) - start;
    if (end + shift > this.#bytes.length) {
      this.#bytes = Buffer.concat([this.#bytes], 2 * (end + shift));
      this.#view = viewOf(this.#bytes);
    }
    const own = this.#view;
    let at = start;
    for (; at + 4 <= end; at += 4) own.setInt32(at + shift, view.getInt32(at, true), true);
    for (; at < end; at++) own.setUint8(at + shift, view.getUint8(at));
    this.#starts[this.count + 1] = end + shift;
  }
}
