// Writes and reads the numbers and text of the stored binary formats.
//
// A number is a varint: seven bits in each byte, lowest bits first, with the top bit set on every byte but the last.
// For example, 300 is `ac 02`. Text is its length in bytes and then its UTF-8, so "hi" is `02 68 69`.

const MAX_NUMBER_BYTES = 32;
const NUMBER_LIMIT = 0x80 ** MAX_NUMBER_BYTES;
/** Up to this many bytes are quicker to copy one at a time than through a native call. */
const SHORT_COPY_BYTES = 48;
/** Four bytes of a varint hold the numbers below this. */
const FOUR_BYTE_LIMIT = 2 ** 28;

const hexDigitValue = (digit: number): number => (digit & 15) + 9 * (digit >> 6);

/**
 * Writes records one after another into shared chunks. A number may be of any size, but must be whole and not negative.
 */
export class ByteWriter {
  #bytes: Buffer;
  #start = 0;
  #position = 0;

  constructor(private readonly chunk = 1 << 16) {
    this.#bytes = Buffer.allocUnsafe(chunk);
  }

  /** The length of the current record. Setting a lower length removes the bytes that were written last. */
  get length(): number {
    return this.#position - this.#start;
  }

  set length(length: number) {
    this.#position = this.#start + length;
  }

  number(value: number): void {
    if (this.#position + MAX_NUMBER_BYTES > this.#bytes.length) this.#grow(MAX_NUMBER_BYTES);
    const bytes = this.#bytes;
    let rest = value >= 0 && value < FOUR_BYTE_LIMIT ? value | 0 : this.#writeLowBits(value);
    let at = this.#position;
    for (; rest > 0x7f; rest >>= 7) bytes[at++] = rest | 0x80;
    bytes[at] = rest;
    this.#position = at + 1;
  }

  /**
   * Writes the first `count` numbers, which must be below 2^28. This is several times quicker than calling `number` for
   * each.
   */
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

  /** Uses zigzag encoding: 0, -1, 1 and -2 are written as 0, 1, 2 and 3. */
  signed(value: number): void {
    this.number(value < 0 ? -2 * value - 1 : 2 * value);
  }

  /** Writes each character as two bytes. No length is written, so the reader must know the length. */
  units(text: string): void {
    this.#reserve(2 * text.length);
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      this.#bytes[this.#position++] = unit >>> 8;
      this.#bytes[this.#position++] = unit;
    }
  }

  text(text: string): void {
    if (text.length <= SHORT_COPY_BYTES && this.#tryWriteAscii(text)) return;
    const length = Buffer.byteLength(text);
    this.number(length);
    this.#reserve(length);
    this.#position += this.#bytes.write(text, this.#position, length);
  }

  hex(digits: string): void {
    this.number(digits.length >> 1);
    this.#reserve(digits.length);
    for (let at = 0; at < digits.length; at += 2)
      this.#bytes[this.#position++] =
        (hexDigitValue(digits.charCodeAt(at)) << 4) | hexDigitValue(digits.charCodeAt(at + 1));
  }

  copy(bytes: Buffer, from = 0, to = bytes.length): void {
    this.#reserve(to - from);
    const target = this.#bytes;
    const shift = this.#position - from;
    if (to - from > SHORT_COPY_BYTES) bytes.copy(target, this.#position, from, to);
    else for (let at = from; at < to; at++) target[at + shift] = bytes[at] as number;
    this.#position = to + shift;
  }

  /** Copies the current record of another writer. */
  append(other: ByteWriter): void {
    this.copy(other.#bytes, other.#start, other.#position);
  }

  /** Starts a section that is prefixed with its length. Write the content, and then pass the result to `close`. */
  open(): number {
    this.number(0);
    return this.length;
  }

  close(opened: number): void {
    const length = this.length - opened;
    let extraBytes = 0;
    for (let rest = length >> 7; rest > 0; rest >>= 7) extraBytes++;
    this.#reserve(extraBytes + MAX_NUMBER_BYTES);
    const from = this.#start + opened;
    if (extraBytes > 0) this.#bytes.copyWithin(from + extraBytes, from, from + length);
    this.#position = from - 1;
    this.number(length);
    this.#position += length;
  }

  /** Ends the current record and returns its bytes. Later writes do not change those bytes. */
  take(): Buffer {
    const record = this.#bytes.subarray(this.#start, this.#position);
    this.#start = this.#position;
    return record;
  }

  /** Writes the low bits of a large number, four bytes at a time, and returns the rest. */
  #writeLowBits(value: number): number {
    if (!(value >= 0 && value < NUMBER_LIMIT)) throw new RangeError(`${value} cannot be stored`);
    let rest = value;
    for (; rest >= FOUR_BYTE_LIMIT; rest = Math.floor(rest / FOUR_BYTE_LIMIT)) {
      const low = rest | 0;
      for (let shift = 0; shift < 28; shift += 7) this.#bytes[this.#position++] = (low >> shift) | 0x80;
    }
    return rest | 0;
  }

  #tryWriteAscii(text: string): boolean {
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
    return first > 0x7f ? this.#readLongNumber(first) : first | 0;
  }

  signed(): number {
    const zigzag = this.number();
    return zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  fourUnits(): string {
    return String.fromCharCode(this.#readUnit(), this.#readUnit(), this.#readUnit(), this.#readUnit());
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

  /** Uses integer arithmetic for the first 28 bits, so that V8 does not box a number that fits in them. */
  #readLongNumber(first: number): number {
    const { bytes } = this;
    let low = first & 0x7f;
    for (let shift = 7; shift < 28; shift += 7) {
      const byte = bytes[this.position++] as number;
      low |= (byte & 0x7f) << shift;
      if (!(byte > 0x7f)) return low;
    }
    return low + FOUR_BYTE_LIMIT * this.number();
  }

  #readUnit(): number {
    return ((this.bytes[this.position++] as number) << 8) | (this.bytes[this.position++] as number);
  }
}
