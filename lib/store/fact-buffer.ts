import type { Fact } from "../ledger/facts/fact";
import type { Shape } from "../ledger/facts/shape";
import { ByteReader, ByteWriter } from "../spans/bytes";
import { TRACE_ID_BYTES } from "../spans/repair";
import { readFacts, writeFacts } from "./codec/facts";

const ID_LENGTH = 2 * TRACE_ID_BYTES;

/** Holds trace ids end to end, and the hashes and facts of the same traces in the same order. */
interface EncodedChunk {
  ids: string;
  facts: Buffer;
}

interface BufferPart {
  ids: string[];
  writer: ByteWriter;
  chunks: EncodedChunk[];
}

/** A map from a trace's hash and id to its facts. */
interface FactsByTrace {
  get(hash: number, traceId: string): Fact[] | undefined;
  putIfAbsent(hash: number, traceId: string, facts: Fact[]): unknown;
}

/**
 * Holds many facts in memory, divided by trace into a number of parts. The facts are encoded as bytes, which take a
 * fifth of the memory of objects and none of the garbage collector's time.
 */
export class FactBuffer {
  readonly #parts: BufferPart[];
  readonly #shapes: Shape[] = [];
  readonly #shapeIds = new Map<Shape, number>();

  constructor(parts: number) {
    this.#parts = Array.from({ length: parts }, () => ({ ids: [], writer: new ByteWriter(), chunks: [] }));
  }

  get isEmpty(): boolean {
    return this.#parts.length === 0;
  }

  add(hash: number, traceId: string, facts: Fact[]): void {
    const { ids, writer } = this.#parts[(hash >>> 12) % this.#parts.length] as BufferPart;
    ids.push(traceId);
    writer.number(hash);
    writeFacts(writer, facts, this.#numberShape);
  }

  /** Call this after each batch of `add` calls. */
  flush(): void {
    for (const { ids, writer, chunks } of this.#parts)
      chunks.push({ ids: ids.splice(0).join(""), facts: writer.take() });
  }

  /** Removes one part and decodes it into `traces`. Returns the buffers that held the part, for the caller to free. */
  takePart(traces: FactsByTrace): Buffer[] {
    const { chunks } = this.#parts.pop() as BufferPart;
    for (const chunk of chunks) this.#decode(chunk, traces);
    return chunks.map(({ facts }) => facts);
  }

  readonly #numberShape = (shape: Shape): number =>
    this.#shapeIds.get(shape) ?? (this.#shapeIds.set(shape, this.#shapes.push(shape) - 1).get(shape) as number);

  #decode({ ids, facts }: EncodedChunk, traces: FactsByTrace): void {
    const lookUpShape = (id: number): Shape => this.#shapes[id] as Shape;
    const reader = new ByteReader(facts);
    for (let at = 0; at < ids.length; at += ID_LENGTH) {
      const traceId = ids.slice(at, at + ID_LENGTH);
      const hash = reader.number();
      const known = traces.get(hash, traceId);
      if (known) readFacts(reader, known[0]?.traceId as string, lookUpShape, known);
      else traces.putIfAbsent(hash, traceId, readFacts(reader, traceId, lookUpShape, []));
    }
  }
}
