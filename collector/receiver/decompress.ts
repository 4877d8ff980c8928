// Decompresses a request in any of the ways that the OpenTelemetry Collector's exporters offer. The libraries for Snappy
// and LZ4 are given one block at a time, so that a small request cannot fill the memory.
import { unzipSync } from "node:zlib";
import { toErrorMessage } from "../../lib/errors";
import { MAX_BODY_BYTES, Refusal, tooLarge } from "./refusal";

type Decompress = (body: Buffer) => Buffer;

/** The chunk that begins Snappy's framing format. */
const SNAPPY_STREAM = Buffer.from("\xff\x06\x00\x00sNaPpY", "latin1");
const LZ4_MAGIC = 0x184d2204;
const Lz4Flag = { contentSize: 8, blockChecksum: 16 };
const LZ4_PLAIN_BLOCK = 2 ** 31;

function joinWithinLimit(blocks: Iterable<Buffer>): Buffer {
  const joined: Buffer[] = [];
  let size = 0;
  for (const block of blocks) {
    size += block.length;
    if (size > MAX_BODY_BYTES) throw tooLarge();
    joined.push(block);
  }
  return Buffer.concat(joined);
}

function takeBytes(body: Buffer, from: number, to: number): Buffer {
  if (to > body.length) throw new Error("it is cut short");
  return body.subarray(from, to);
}

/** A chunk has a type, a length of three bytes, a checksum of four bytes, and then its data. */
function* readSnappyFrames(body: Buffer, decompress: Decompress): Iterable<Buffer> {
  for (let at = 0, end = 0; at < body.length; at = end) {
    end = at + 4 + body.readUIntLE(at + 1, 3);
    const data = takeBytes(body, at + 8, end);
    if (body[at] === 0) yield decompress(data);
    else if (body[at] === 1) yield data;
  }
}

/** Each block has its length before it, and a length of 0 ends the frame. `decompress` wants a limit before the block. */
function* readLz4Frame(body: Buffer, decompress: Decompress): Iterable<Buffer> {
  if (body.readUInt32LE() !== LZ4_MAGIC) throw new Error("it is not an LZ4 frame");
  const [flags, limit] = [body.readUInt8(4), Buffer.alloc(4)];
  limit.writeUInt32LE(2 ** (8 + 2 * ((body.readUInt8(5) >> 4) & 7)));
  for (let at = flags & Lz4Flag.contentSize ? 15 : 7; body.readUInt32LE(at) !== 0; ) {
    const head = body.readUInt32LE(at);
    const data = takeBytes(body, at + 4, at + 4 + (head % LZ4_PLAIN_BLOCK));
    // The library's result has the capacity of the limit, so a copy is kept.
    yield head >= LZ4_PLAIN_BLOCK ? data : Buffer.from(decompress(Buffer.concat([limit, data])));
    at += 4 + data.length + (flags & Lz4Flag.blockChecksum ? 4 : 0);
  }
}

const loadZlib = async (): Promise<Decompress> => (body) =>
  unzipSync(body, { maxOutputLength: MAX_BODY_BYTES, chunkSize: 256 * 1024 });

async function loadZstd(): Promise<Decompress> {
  const decoder = new (await import("zstddec")).ZSTDDecoder();
  await decoder.init();
  return (body) => {
    const plain = decoder.decode(body, MAX_BODY_BYTES);
    // The library gives an empty result for every error.
    if (plain.length === 0) throw new Error("it is damaged, or is over 64 MiB after decompression");
    return Buffer.from(plain.buffer);
  };
}

/** Over HTTP, "snappy" is one block from newer Collectors, and frames from older ones. gRPC always has frames. */
async function loadSnappy(): Promise<Decompress> {
  const { uncompress } = (await import("snappyjs")).default;
  const readBlock: Decompress = (block) => Buffer.from(uncompress(block, MAX_BODY_BYTES));
  return (body) =>
    body.subarray(0, SNAPPY_STREAM.length).equals(SNAPPY_STREAM)
      ? joinWithinLimit(readSnappyFrames(body, readBlock))
      : readBlock(body);
}

async function loadLz4(): Promise<Decompress> {
  const { uncompressSync } = (await import("lz4-napi")).default;
  return (body) => joinWithinLimit(readLz4Frame(body, uncompressSync));
}

const LOADERS = new Map([
  ["gzip", loadZlib],
  ["deflate", loadZlib],
  ["zlib", loadZlib],
  ["zstd", loadZstd],
  ["snappy", loadSnappy],
  ["x-snappy-framed", loadSnappy],
  ["lz4", loadLz4],
]);

/** Returns the function that decompresses a body with this coding. Both functions throw a Refusal. */
export async function loadDecompressor(coding: string): Promise<Decompress> {
  const decompress = await LOADERS.get(coding)?.();
  if (!decompress) throw new Refusal("wrongType", `the compression ${coding} is not supported: use gzip or zstd`);
  return (body) => {
    try {
      return body.length ? decompress(body) : body;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
      throw new Refusal("undecodable", `the body cannot be decompressed as ${coding}: ${toErrorMessage(error)}`);
    }
  };
}
