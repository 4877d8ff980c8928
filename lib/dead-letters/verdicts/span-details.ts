import { AttributeReader } from "../../ledger/facts/attribute-reader";
import type { Fact } from "../../ledger/facts/fact";
import { type InterpretedSpan, interpretSpan } from "../../ledger/facts/meaning";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import type { LedgerContext } from "../../queries/operations/find";
import { loadSpans } from "../../queries/operations/spans";
import { type Span, toScalar } from "../../spans/span";

/** What a stored span records beyond the ledger's fact of that span. */
export interface SpanDetails {
  /** A span that was received later has a higher number. An SDK exports its spans in the order in which they end. */
  arrival: number;
  scope: string;
  meaning: InterpretedSpan;
  attributeKeys: string[];
  method: string | null;
  status: number | undefined;
  address: string | null;
  database: string | null;
  statement: string | undefined;
  /** The span records its statement, and the statement is empty. A pool tests a connection in this way. */
  emptyStatement: boolean;
  /** How many messages the span covers, if it records that. */
  messages: number | undefined;
  /** The error's type and message, with a line for each underlying error. Empty if the span names no error. */
  error: string;
  /** The span records an exception. A handler that catches an exception may record it without setting a status. */
  threw: boolean;
  /** The span's status is an error that the ledger counts as a success, such as "no rows in result set". */
  excused: boolean;
}

function readSpanDetails(span: Span, { shape }: Fact, vocabulary: Vocabulary, arrival: number): SpanDetails {
  const reading = new AttributeReader(span, vocabulary);
  const textAt = (key: string): string | undefined => toScalar(span.attributes[key])?.toString();
  // Micrometer writes "none" when nothing was thrown.
  const type = reading.withEvents("exception.type").findLast((each) => each !== "none") ?? shape.error;
  const message = reading.withEvents("exception.message").at(-1) ?? span.statusMessage;
  const address = reading.text("server.address");
  const statementKeys = vocabulary.listKeys("db.query.text");
  const causes = reading.listCauses().map((cause) => `Caused by: ${cause}`);
  return {
    arrival,
    scope: span.scope.name,
    meaning: interpretSpan(reading),
    attributeKeys: Object.keys(span.attributes),
    method: shape.method,
    status: reading.number("http.response.status_code"),
    address: address && `${address}:${reading.text("server.port")}`,
    database: reading.text("db.system.name"),
    statement: statementKeys.map(textAt).find(Boolean),
    emptyStatement: statementKeys.some((key) => span.attributes[key] === ""),
    messages: reading.number("messaging.batch.message_count"),
    excused: span.status === "error" && shape.result === "ok" && shape.role !== "overhead",
    threw: span.events.some(({ name }) => name === "exception"),
    error: [[type === "error" ? "" : type, message].filter(Boolean).join(": "), ...causes].join("\n"),
  };
}

/** A fact whose span can no longer be read is missing from the result. */
export async function loadSpanDetails(
  { store, rules }: LedgerContext,
  facts: Set<Fact>,
): Promise<Map<Fact, SpanDetails>> {
  if (facts.size === 0) return new Map();
  const vocabulary = new Vocabulary(rules.mapping);
  const spans = await loadSpans(store, [...facts]);
  return new Map(
    Array.from(spans, ([fact, span], arrival) => [fact, readSpanDetails(span, fact, vocabulary, arrival)]),
  );
}
