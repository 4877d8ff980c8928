import { expect, test } from "vitest";
import { releaseBuffers } from "../../collector/garbage";

test("releasing empties every view of the same memory, and no other", () => {
  const [whole, other] = [new Uint8Array(10), new Uint8Array(10)];
  releaseBuffers([whole.subarray(0, 3), whole.subarray(3, 6)]);
  expect([whole.length, other.length]).toEqual([0, 10]);
});
