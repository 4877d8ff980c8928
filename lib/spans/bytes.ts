const LONGEST_NUMBER = 32;
const LARGEST = 0x80 ** LONGEST_NUMBER;
/** Up to this many bytes are quicker to move one at a time than through a native call. */
const SHORT = 48;
/** What four bytes of a number hold. */
const QUAD = 2 ** 28;

const nibbleOf = (digit: number): number => (digit & 15) + 9 * (digit >> 6);

/** Writes records one after another into shared chunks. Numbers are whole and not negative, of any size. */
export class ByteWriter {
  #bytes: Buffer;
  #start = 0;
  #position = 0;

  constructor(private readonly chunk = 1 << 16) {
    this.#bytes = Buffer.allocUnsafe(chunk);
  }

  /** Of the record so far. Lowering it takes back what was written last. */
  get length(): number {
    return this.#position - this.#start;
  }

  set length(length: number) {
    this.#position = this.#start + length;
  }

  number(value: number): void {
    if (this.#position + LONGEST_NUMBER > this.#bytes.length) this.#grow(LONGEST_NUMBER);
    const bytes = this.#bytes;
    let rest = value >= 0 && value < QUAD ? value | 0 : this.#quads(value);
    let at = this.#position;
    for (; rest > 0x7f; rest >>= 7) bytes[at++] = rest | 0x80;
    bytes[at] = rest;
    this.#position = at + 1;
  }

  /** For many numbers below 2^28, several times quicker than one at a time. */
  smallNumbers(numbers: number[], count: number): void {
    this.#reserve(4 * count);
    const bytes = this.#bytes;
    let at = this.#position;
    for (let index = 0; index < count; index++) {
      let rest = numbers[index] as number;
      for (; rest > 0x7f; rest >>= 7) bytes[at++] = rest | 0x80;
      bytes[at++] = rest;
    }
    this.#position = at;
  }

  signed(value: number): void {
    this.number(value < 0 ? -2 * value - 1 : 2 * value);
  }

  /** Text of up to 16 bits a character, whose length the reader knows. */
  units(text: string): void {
    this.#reserve(2 * text.length);
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      this.#bytes[this.#position++] = unit >>> 8;
      this.#bytes[this.#position++] = unit;
    }
  }

  text(text: string): void {
    if (text.length <= SHORT && this.#ascii(text)) return;
    const length = Buffer.byteLength(text);
    this.number(length);
    this.#reserve(length);
    this.#position += this.#bytes.write(text, this.#position, length);
  }

  hex(digits: string): void {
    this.number(digits.length >> 1);
    this.#reserve(digits.length);
    for (let at = 0; at < digits.length; at += 2)
      this.#bytes[this.#position++] = (nibbleOf(digits.charCodeAt(at)) << 4) | nibbleOf(digits.charCodeAt(at + 1));
  }

  copy(bytes: Buffer, from = 0, to = bytes.length): void {
    this.#reserve(to - from);
    const own = this.#bytes;
    const shift = this.#position - from;
    if (to - from > SHORT) bytes.copy(own, this.#position, from, to);
    else for (let at = from; at < to; at++) own[at + shift] = bytes[at] as number;
    this.#position = to + shift;
  }

  /** Copies another's record so far. */
  append(other: ByteWriter): void {
    this.copy(other.#bytes, other.#start, other.#position);
  }

  /** What is written between `open` and `close` follows its own length. */
  open(): number {
    this.number(0);
    return this.length;
  }

  close(opened: number): void {
    const length = this.length - opened;
    let more = 0;
    for (let rest = length >> 7; rest > 0; rest >>= 7) more++;
    this.#reserve(more + LONGEST_NUMBER);
    const from = this.#start + opened;
    if (more > 0) this.#bytes.copyWithin(from + more, from, from + length);
    this.#position = from - 1;
    this.number(length);
    this.#position += length;
  }

  /** Ends a record, and gives its bytes. They stay valid. */
  take(): Buffer {
    const record = this.#bytes.subarray(this.#start, this.#position);
    this.#start = this.#position;
    return record;
  }

  /** Writes the low end of a large number, and gives the rest. */
  #quads(value: number): number {
    if (!(value >= 0 && value < LARGEST)) throw new RangeError(`${value} cannot be stored`);
    let rest = value;
    for (; rest >= QUAD; rest = Math.floor(rest / QUAD)) {
      const low = rest | 0;
      for (let shift = 0; shift < 28; shift += 7) this.#bytes[this.#position++] = (low >> shift) | 0x80;
    }
    return rest | 0;
  }

  #ascii(text: string): boolean {
    this.#reserve(1 + text.length);
    const bytes = this.#bytes;
    const start = this.#position + 1;
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit > 0x7f) return false;
      bytes[start + at] = unit;
    }
    bytes[start - 1] = text.length;
    this.#position = start + text.length;
    return true;
  }

  #reserve(count: number): void {
    if (this.#position + count > this.#bytes.length) this.#grow(count);
  }

  #grow(count: number): void {
    const written = this.length;
    const grown = Buffer.allocUnsafe(Math.max(this.chunk, 2 * (written + count)));
    this.#bytes.copy(grown, 0, this.#start, this.#position);
    this.#bytes = grown;
    this.#start = 0;
    this.#position = written;
  }
}

export class ByteReader {
  position = 0;

  constructor(readonly bytes: Buffer) {}

  get done(): boolean {
    return this.position >= this.bytes.length;
  }

  number(): number {
    const first = this.bytes[this.position++] as number;
    return first > 0x7f ? this.#longNumber(first) : first | 0;
  }

  signed(): number {
    const folded = this.number();
    return folded & 1 ? -(folded + 1) / 2 : folded / 2;
  }

  fourUnits(): string {
    return String.fromCharCode(this.#unit(), this.#unit(), this.#unit(), this.#unit());
  }

  text(encoding: "utf8" | "hex" = "utf8"): string {
    const length = this.number();
    this.position += length;
    return length ? this.bytes.toString(encoding, this.position - length, this.position) : "";
  }

  take(length: number): Buffer {
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  numbers(count = this.number()): number[] {
    const numbers = new Array<number>(count);
    for (let at = 0; at < count; at++) numbers[at] = this.number();
    return numbers;
  }

  /** What fits is kept to whole-number arithmetic, so that it is not boxed. */
  #longNumber(first: number): number {
    const { bytes } = this;
    let low = first & 0x7f;
    for (let shift = 7; shift < 28; shift += 7) {
      const byte = bytes[this.position++] as number;
      low |= (byte & 0x7f) << shift;
      if (!(byte > 0x7f)) return low;
    }
    return low + QUAD * this.number();
  }

  #unit(): number {
    return ((this.bytes[this.position++] as number) << 8) | (this.bytes[this.position++] as number);
  }
}
