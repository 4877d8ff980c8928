import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { compressSync } from "lz4-napi";
import { compress } from "snappyjs";
import { expect, test } from "vitest";
import { loadDecompressor } from "../../collector/receiver/decompress";
import { decodeSpans } from "../support/backend";

const recorded = decodeSpans(gunzipSync(readFileSync("test/fixtures/lab/node/killed.pb.gz")));

test.each(["zlib", "deflate", "zstd", "snappy", "x-snappy-framed", "lz4"])(
  "the Collector's %s is read, also after a body that was cut short",
  async (coding) => {
    const [decompress, body] = [await loadDecompressor(coding), readFileSync(`test/fixtures/compressed/${coding}.bin`)];
    // The Snappy library fills up a block that was cut short with zeros, which the protobuf decoder then refuses.
    expect(() => decodeSpans(decompress(body.subarray(0, -20)))).toThrow();
    expect(decodeSpans(decompress(body))).toEqual(recorded);
  },
);

test("a small body that would fill the memory is refused", async () => {
  const repeat = (head, part) => Buffer.concat([Buffer.from(head, "hex"), ...Array(1000).fill(part)]);
  const withLength = (block, bytes, extra = 0) => {
    const length = Buffer.alloc(bytes);
    length.writeUIntLE(block.length + extra, 0, bytes);
    return Buffer.concat([length, Buffer.alloc(extra), block]);
  };
  const zeros = Buffer.alloc(2 ** 20);
  const bodies = {
    lz4: repeat("04224d18607073", withLength(compressSync(zeros).subarray(4), 4)),
    snappy: repeat(
      "ff060000734e61507059",
      Buffer.concat([Buffer.of(0), withLength(Buffer.from(compress(zeros)), 3, 4)]),
    ),
    // Each block repeats one byte 128 KiB times.
    zstd: repeat("28b52ffd0058", Buffer.from("02001000", "hex")),
  };
  for (const [coding, body] of Object.entries(bodies)) {
    const decompress = await loadDecompressor(coding);
    expect(() => decompress(body), coding).toThrow("over 64 MiB");
  }
});
