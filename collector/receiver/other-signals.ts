// Goodput stores only traces. This file counts the metrics or logs in a request, so that the reply can say how many
// were rejected.
import { parseJson } from "../../lib/spans/json";
import { delimited, Wire } from "../../lib/spans/wire";
import type { Encoding, Receipt } from "./replies";

/**
 * The path to each data point or log record. Each level lists the protobuf field numbers and the JSON keys to follow.
 */
const PATHS: Record<"metrics" | "logs", [fields: number[], keys: string[]][]> = {
  metrics: [
    [[1], ["resourceMetrics"]],
    [[2], ["scopeMetrics"]],
    [[2], ["metrics"]],
    [
      [5, 7, 9, 10, 11],
      ["gauge", "sum", "histogram", "exponentialHistogram", "summary"],
    ],
    [[1], ["dataPoints"]],
  ],
  logs: [
    [[1], ["resourceLogs"]],
    [[2], ["scopeLogs"]],
    [[2], ["logRecords"]],
  ],
};

function countInProtobuf(wire: Wire, end: number, [fields, ...deeper]: number[][]): number {
  if (!fields) return 1;
  let count = 0;
  while (wire.position < end) {
    const tag = wire.varint();
    if (fields.some((field) => delimited(field) === tag)) {
      const fieldEnd = wire.fieldEnd(end);
      count += countInProtobuf(wire, fieldEnd, deeper);
      wire.position = fieldEnd;
    } else wire.skip(tag, end);
  }
  return count;
}

const countInJson = (json: unknown, path: string[][]): number =>
  path.reduce(
    (found, keys) => found.flatMap((item) => keys.flatMap((key) => (item as Record<string, unknown>)?.[key] ?? [])),
    [json],
  ).length;

/**
 * Rejects every item in a partial success. That is the only reply that every SDK treats as final but not as an outage.
 */
export function declineSignal(
  signal: "metrics" | "logs",
  body: Buffer,
  encoding: Encoding,
  errorMessage: string,
): Receipt {
  const rejected =
    encoding === "json"
      ? countInJson(
          parseJson(new TextDecoder().decode(body) || "{}"),
          PATHS[signal].map(([, keys]) => keys),
        )
      : countInProtobuf(
          new Wire(body),
          body.length,
          PATHS[signal].map(([fields]) => fields),
        );
  return { rejected, errorMessage };
}
