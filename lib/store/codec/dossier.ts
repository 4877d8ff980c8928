import { type OperationKey, operationKey } from "../../ledger/operation-key";
import type { Resolution } from "../../ledger/operation-outcome";
import { STATED_OUTCOMES } from "../../ledger/outcomes";
import { ByteReader, type ByteWriter } from "../../spans/bytes";

/** What is needed to account for an operation again. */
export interface Dossier {
  key: OperationKey;
  /** References to the traces that have a share in it; see `traceReference`. */
  traces: number[];
  resolution: Resolution | undefined;
}

export function writeDossier(writer: ByteWriter, { key, traces, resolution }: Dossier): void {
  writer.number(key.identity === "explicit" ? 0 : 1);
  // No attribute is ever empty text, so that can stand for none.
  writer.text(key.environment ?? "");
  writer.text(key.scope ?? "");
  writer.text(key.id);
  writer.number(traces.length);
  for (const trace of traces) writer.number(trace);
  writer.number(resolution ? STATED_OUTCOMES.indexOf(resolution.outcome) + 1 : 0);
  if (resolution) writer.number(resolution.at);
}

export function readDossier(reader: ByteReader): Dossier {
  const key = operationKey(
    reader.number() ? "inferred" : "explicit",
    reader.text() || null,
    reader.text() || null,
    reader.text(),
  );
  const traces = reader.numbers();
  const outcome = STATED_OUTCOMES[reader.number() - 1];
  return { key, traces, resolution: outcome && { outcome, at: reader.number() } };
}

export function* decodeDossiers(bytes: Buffer): Iterable<Dossier> {
  for (const reader = new ByteReader(bytes); !reader.done; ) yield readDossier(reader);
}
