const CHUNK = 1 << 16;
const LONGEST_NUMBER = 32;
const LARGEST = 0x80 ** LONGEST_NUMBER;

/** Writes records one after another into shared chunks. Numbers are whole and not negative, of any size. */
export class ByteWriter {
  #bytes = Buffer.allocUnsafeSlow(CHUNK);
  #start = 0;
  #position = 0;

  number(value: number): void {
    this.#reserve(LONGEST_NUMBER);
    if (!(value >= 0 && value < LARGEST)) throw new RangeError(`${value} cannot be stored`);
    let rest = value;
    for (; rest > 0x7fffffff; rest = Math.floor(rest / 0x80)) this.#bytes[this.#position++] = (rest & 0x7f) | 0x80;
    for (; rest > 0x7f; rest >>>= 7) this.#bytes[this.#position++] = (rest & 0x7f) | 0x80;
    this.#bytes[this.#position++] = rest;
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

  text(text: string, encoding: "utf8" | "hex" = "utf8"): void {
    const length = Buffer.byteLength(text, encoding);
    this.number(length);
    this.#reserve(length);
    this.#position += this.#bytes.write(text, this.#position, length, encoding);
  }

  /** Null stands for a run of no bytes. */
  run(bytes: Buffer | null): void {
    this.number(bytes ? bytes.length : 0);
    if (!bytes) return;
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#position);
    this.#position += bytes.length;
  }

  /** Ends a record, and gives its bytes. They stay valid. */
  take(): Buffer {
    const record = this.#bytes.subarray(this.#start, this.#position);
    this.#start = this.#position;
    return record;
  }

  #reserve(count: number): void {
    if (this.#position + count <= this.#bytes.length) return;
    const written = this.#position - this.#start;
    const grown = Buffer.allocUnsafeSlow(Math.max(CHUNK, 2 * (written + count)));
    this.#bytes.copy(grown, 0, this.#start, this.#position);
    this.#bytes = grown;
    this.#start = 0;
    this.#position = written;
  }
}

export class ByteReader {
  #position = 0;

  constructor(private readonly bytes: Buffer) {}

  get done(): boolean {
    return this.#position >= this.bytes.length;
  }

  number(): number {
    let byte = this.bytes[this.#position++] as number;
    let value = byte & 0x7f;
    for (let scale = 0x80; byte > 0x7f; scale *= 0x80) {
      byte = this.bytes[this.#position++] as number;
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  signed(): number {
    const folded = this.number();
    return folded % 2 ? -(folded + 1) / 2 : folded / 2;
  }

  fourUnits(): string {
    return String.fromCharCode(this.#unit(), this.#unit(), this.#unit(), this.#unit());
  }

  text(encoding: "utf8" | "hex" = "utf8"): string {
    const length = this.number();
    this.#position += length;
    return this.bytes.toString(encoding, this.#position - length, this.#position);
  }

  take(length: number): Buffer {
    this.#position += length;
    return this.bytes.subarray(this.#position - length, this.#position);
  }

  run(): Buffer | null {
    const length = this.number();
    return length ? this.take(length) : null;
  }

  list<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let count = this.number(); count > 0; count--) items.push(read());
    return items;
  }

  #unit(): number {
    return ((this.bytes[this.#position++] as number) << 8) | (this.bytes[this.#position++] as number);
  }
}
