// The format in which spans are stored. Neighbouring spans share most of their protobuf fields, so a batch keeps each
// distinct field once, and a span lists its fields by number. Each field is then inspected, compressed and scanned
// once.
//
// A batch has two parts. Every number in them is a varint (see bytes.ts).
//
//   dense:  the distinct trace ids | the distinct span ids | for each span:
//             its start minus the previous span's start (signed), and its duration, both in microseconds
//             the nanoseconds left over from its start × 1000 + those left over from its end
//   sparse: the counts of spans, trace ids, span ids and bytes of fields | the distinct fields | for each span:
//             its count of fields × 4 + the Origin bits
//             a reference to each origin that the bits name, and to each of its fields
//             its trace id, its own id and its parent's id, each as a distance
//
// A reference is the field's number + 1. On first use, it is NEW and then the field's length. A distance says how many
// ids back the id was added, and is NEW on first use. An origin is a ResourceSpans or a ScopeSpans with no spans. It is
// stored like a field, and applies until the next origin. Batches can be joined end to end.
//
// For example, the second span of a batch is a child of the first, which is a root. It has the same origins, reuses
// field 2, and has one new field of 30 bytes. Its entry in the sparse part is:
//
//   8          | 3       | 0 30        | 1                   | 0             | 3
//   two fields | field 2 | a new field | the latest trace id | a new span id | the parent is 2 ids back, + 1

import { delimited } from "./wire";

export interface Packed {
  /** The ids and times, which would not compress. */
  dense: Buffer;
  sparse: Buffer;
}

/** Packed spans that are well formed, masked, and can be counted. */
export interface Batch extends Packed {
  spans: number;
  /** The size of the spans as protobuf, in bytes. */
  size: number;
  /** The earliest start and the latest end, in epoch microseconds. */
  from: number;
  to: number;
}

/** Reading one span back means scanning its batch, so a batch ends when it reaches either limit. */
export const BATCH_SPANS = 1024;
export const BATCH_SIZE = 1024 * 1024;

/** The fields of a span that go in the dense part. */
export const [TRACE_ID_TAG, SPAN_ID_TAG, PARENT_ID_TAG] = [delimited(1), delimited(2), delimited(4)];
export const [START_TAG, END_TAG] = [7 * 8 + 1, 8 * 8 + 1];

export const Origin = { resource: 1, scope: 2 } as const;
export const NEW = 0;
/** Written for a span that has no parent. To leave 0 free for this, a parent is written as its distance + 1. */
export const NO_PARENT = 0;

export const joinBatches = (batches: Batch[]): Batch => ({
  dense: Buffer.concat(batches.map(({ dense }) => dense)),
  sparse: Buffer.concat(batches.map(({ sparse }) => sparse)),
  spans: batches.reduce((total, { spans }) => total + spans, 0),
  size: batches.reduce((total, { size }) => total + size, 0),
  from: batches.reduce((first, { from }) => Math.min(first, from), Infinity),
  to: batches.reduce((last, { to }) => Math.max(last, to), 0),
});
