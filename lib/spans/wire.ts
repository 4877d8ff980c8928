import { UndecodableError } from "./errors";
import { nanosPastMicros, nanosToMicros } from "./protobuf";

export const DELIMITED = 2;

/** The tag of a length-delimited field. */
export const delimited = (field: number): number => field * 8 + DELIMITED;

/**
 * A cursor over protobuf bytes. Intake and scanning use it, because they run for every span and cannot afford to build
 * objects.
 */
export class Wire {
  position = 0;
  /** The nanoseconds that the last call of `micros` dropped. */
  nanos = 0;
  readonly view: DataView;

  constructor(readonly bytes: Buffer) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** The result is exact up to 2^53. */
  varint(): number {
    const first = this.bytes[this.position++] as number;
    return first < 0x80 ? first : this.#longVarint(first);
  }

  #longVarint(first: number): number {
    let value = first & 0x7f;
    for (let scale = 0x80; scale <= 2 ** 63 && this.position < this.bytes.length; scale *= 0x80) {
      const byte = this.bytes[this.position++] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw this.#malformed("a number is cut short or too long");
  }

  /** Reads a field's length, and returns the position at which the field ends. */
  fieldEnd(limit: number): number {
    const length = this.varint();
    const end = this.position + length;
    if (end > limit) throw this.#malformed("a field runs past the end of its message");
    return end;
  }

  /** Reads fixed64 nanoseconds as whole microseconds. */
  micros(limit: number): number {
    const at = this.position;
    this.#advance(8, limit);
    const low = this.view.getInt32(at, true);
    const high = this.view.getInt32(at + 4, true);
    this.nanos = nanosPastMicros(low, high);
    return nanosToMicros(low, high);
  }

  skip(tag: number, limit: number): void {
    if (tag < 8 || tag > 0xffffffff) throw this.#malformed("a field number is out of range");
    switch (tag & 7) {
      case 0:
        this.varint();
        this.#advance(0, limit);
        break;
      case 1:
        this.#advance(8, limit);
        break;
      case DELIMITED:
        this.position = this.fieldEnd(limit);
        break;
      case 5:
        this.#advance(4, limit);
        break;
      default:
        throw this.#malformed(`wire type ${tag & 7} is not used by OTLP`);
    }
  }

  #advance(count: number, limit: number): void {
    this.position += count;
    if (this.position > limit) throw this.#malformed("a field runs past the end of its message");
  }

  #malformed(cause: string): UndecodableError {
    return new UndecodableError(`not an OTLP protobuf request: ${cause} (near byte ${this.position})`);
  }
}
