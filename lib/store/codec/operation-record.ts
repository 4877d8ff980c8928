import { type OperationKey, operationKey } from "../../ledger/assembly/operation-key";
import { STATED_OUTCOMES } from "../../ledger/facts/outcomes";
import type { Resolution } from "../../ledger/rules/operation-outcome";
import { ByteReader, type ByteWriter } from "../../spans/bytes";
import type { Range } from "../ranges";

/** What is needed to account for an operation again. */
export interface OperationRecord {
  key: OperationKey;
  /** References to the traces that have a share in it; see `traceReference`. */
  traces: number[];
  resolution: Resolution | undefined;
  /** Set if it has spans in a sealed period. Those that start in `excluded` are in the sealed totals, and do not count here. */
  sealed?: { excluded: Range[] };
}

/** Added to the number that stands for the resolution, if `sealed` follows. */
const SEALED = 64;

export function writeOperationRecord(writer: ByteWriter, { key, traces, resolution, sealed }: OperationRecord): void {
  writer.number(key.identity === "explicit" ? 0 : 1);
  // No attribute is ever empty text, so that can stand for none.
  writer.text(key.environment ?? "");
  writer.text(key.scope ?? "");
  writer.text(key.id);
  writer.number(traces.length);
  for (const trace of traces) writer.number(trace);
  writer.number((resolution ? STATED_OUTCOMES.indexOf(resolution.outcome) + 1 : 0) + (sealed ? SEALED : 0));
  if (resolution) writer.number(resolution.at);
  if (sealed) writer.text(JSON.stringify(sealed));
}

export function readOperationRecord(reader: ByteReader): OperationRecord {
  const key = operationKey(
    reader.number() ? "inferred" : "explicit",
    reader.text() || null,
    reader.text() || null,
    reader.text(),
  );
  const traces = reader.numbers();
  const marks = reader.number();
  const outcome = STATED_OUTCOMES[(marks % SEALED) - 1];
  const record: OperationRecord = { key, traces, resolution: outcome && { outcome, at: reader.number() } };
  if (marks >= SEALED) record.sealed = JSON.parse(reader.text());
  return record;
}

export function* decodeOperationRecords(bytes: Buffer): Iterable<OperationRecord> {
  for (const reader = new ByteReader(bytes); !reader.done; ) yield readOperationRecord(reader);
}
