import { operationKey } from "../../ledger/assembly/operation-key";
import { STATED_OUTCOMES } from "../../ledger/facts/outcomes";
import { ByteReader, type ByteWriter } from "../../spans/bytes";
import type { OperationRecord } from "../stored";

/** This is added to the code of the resolution if `sealed` follows. */
const SEALED = 64;

export function writeOperationRecord(writer: ByteWriter, { key, traces, resolution, sealed }: OperationRecord): void {
  writer.number(key.identity === "explicit" ? 0 : 1);
  // An attribute is never empty text, so empty text can mean that there is none.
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
  const code = reader.number();
  const outcome = STATED_OUTCOMES[(code % SEALED) - 1];
  const record: OperationRecord = { key, traces, resolution: outcome && { outcome, at: reader.number() } };
  if (code >= SEALED) record.sealed = JSON.parse(reader.text());
  return record;
}

export function* decodeOperationRecords(bytes: Buffer): Iterable<OperationRecord> {
  for (const reader = new ByteReader(bytes); !reader.done; ) yield readOperationRecord(reader);
}
