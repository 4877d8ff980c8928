import { BadSpanError } from "./errors";
import { nanosToMicros, type OtlpSpan } from "./protobuf";

export const TRACE_ID_BYTES = 16;
export const SPAN_ID_BYTES = 8;

/** The year 2200. Times are kept as whole microseconds, which a JavaScript number holds exactly until 2255. */
export const LATEST_MICROS = Date.UTC(2200, 0) * 1000;

const HEX = /^[0-9a-f]+$/i;

/**
 * Undoes two known mistakes of senders: sending an id's hex text as its bytes, and decoding that hex text as base64.
 */
function repairId(id: Uint8Array, size: number): Uint8Array {
  if (id.length === size) return id;
  const text = Buffer.from(id).toString(id.length === size * 1.5 ? "base64" : "latin1");
  return text.length === size * 2 && HEX.test(text) ? Buffer.from(text, "hex") : id;
}

const isZero = (id: Uint8Array): boolean => id.every((byte) => byte === 0);

function requireValidId(label: string, sent: Uint8Array, size: number): Uint8Array {
  const id = repairId(sent, size);
  if (id.length === 0) throw new BadSpanError(`the ${label} is missing`);
  if (id.length !== size) throw new BadSpanError(`invalid ${label}: it must be ${size} bytes (${size * 2} hex digits)`);
  if (isZero(id)) throw new BadSpanError(`invalid ${label}: it is all zeros`);
  return id;
}

/** Repairs the known mistakes of senders in place. Throws a BadSpanError if the span cannot be counted. */
export function repair(span: OtlpSpan): void {
  span.traceId = requireValidId("trace id", span.traceId, TRACE_ID_BYTES);
  span.spanId = requireValidId("span id", span.spanId, SPAN_ID_BYTES);
  const parent = repairId(span.parentSpanId ?? new Uint8Array(), SPAN_ID_BYTES);
  if (isZero(parent)) delete span.parentSpanId;
  else span.parentSpanId = requireValidId("parent span id", parent, SPAN_ID_BYTES);
  for (const link of span.links) {
    link.traceId = repairId(link.traceId, TRACE_ID_BYTES);
    link.spanId = repairId(link.spanId, SPAN_ID_BYTES);
  }

  const start = nanosToMicros(span.startTimeUnixNano.low, span.startTimeUnixNano.high);
  const end = nanosToMicros(span.endTimeUnixNano.low, span.endTimeUnixNano.high);
  if (!start) throw new BadSpanError("the start time is missing");
  if (!end) throw new BadSpanError("the end time is missing");
  if (end < start) throw new BadSpanError("the end time is before the start time");
  if (end > LATEST_MICROS) throw new BadSpanError("the end time is after the year 2200; times are epoch nanoseconds");
}
