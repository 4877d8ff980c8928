// How spans are stored. Most of a span's protobuf fields are also its neighbours', so a batch keeps each distinct
// field once, and a span lists its fields by number. Each is then inspected, compressed and scanned once.
//
// dense:   trace ids | span ids | for each span: start less the last one's, length, nanoseconds of both
// sparse:  how many spans, trace ids, span ids and bytes of fields | the fields | for each span:
//            its count of fields × 4 + the Origin bits, then any origins and its fields,
//            then its trace id, its own id and its parent's, each as how many ids back it is
//
// A field is its number + 1, or NEW and its length when it is first used. An origin is stored like a field: it is a
// ResourceSpans or a ScopeSpans with no spans, and holds until the next. Batches can be joined end to end.

import { delimited } from "./wire";

export interface Packed {
  /** What would not compress. */
  dense: Buffer;
  sparse: Buffer;
}

/** Packed spans that are well formed, masked, and can be counted. */
export interface Batch extends Packed {
  spans: number;
  /** Of the spans as protobuf. */
  size: number;
  /** The earliest start and the latest end, in epoch microseconds. */
  from: number;
  to: number;
}

/** Reading one span back means scanning its batch, so a batch ends at either limit. */
export const BATCH_SPANS = 1024;
export const BATCH_SIZE = 1024 * 1024;

/** The fields of a span that go in the dense part. */
export const [TRACE_ID_TAG, SPAN_ID_TAG, PARENT_ID_TAG] = [delimited(1), delimited(2), delimited(4)];
export const [START_TAG, END_TAG] = [7 * 8 + 1, 8 * 8 + 1];

export const Origin = { resource: 1, scope: 2 } as const;
export const NEW = 0;
/** For a parent, in place of how far back it is, which is then one more. */
export const NO_PARENT = 0;

export const joined = (batches: Batch[]): Batch => ({
  dense: Buffer.concat(batches.map(({ dense }) => dense)),
  sparse: Buffer.concat(batches.map(({ sparse }) => sparse)),
  spans: batches.reduce((total, { spans }) => total + spans, 0),
  size: batches.reduce((total, { size }) => total + size, 0),
  from: batches.reduce((first, { from }) => Math.min(first, from), Infinity),
  to: batches.reduce((last, { to }) => Math.max(last, to), 0),
});
