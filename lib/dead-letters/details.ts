import type { Fact } from "../ledger/fact";
import { meaningOf, type Understood } from "../ledger/meaning";
import { Reading } from "../ledger/reading";
import { Vocabulary } from "../ledger/vocabulary";
import type { Books } from "../queries/find";
import { spansOf } from "../queries/spans";
import { type Span, scalarOf } from "../spans/span";

/** What a stored span says that the ledger's fact of it leaves out. */
export interface Details {
  scope: string;
  meaning: Understood;
  attributeKeys: string[];
  method: string | null;
  status: number | undefined;
  address: string | null;
  database: string | null;
  statement: string | undefined;
  /** How many messages it covers, if it says. */
  messages: number | undefined;
  /** Its error's type and message, with a line for each error that caused it. Empty if it names none. */
  error: string;
  /** It records an exception, as a handler that catches one may do without setting a status. */
  threw: boolean;
}

function detailsIn(span: Span, { shape }: Fact, vocabulary: Vocabulary): Details {
  const reading = new Reading(span, vocabulary);
  const textAt = (key: string): string | undefined => scalarOf(span.attributes[key])?.toString();
  // Micrometer has keys of its own for HTTP, which mean something else on any other span.
  const micrometer = (key: string): string | undefined => textAt("uri") && textAt("outcome") && textAt(key);
  const type = reading.withEvents("exception.type").at(-1) ?? shape.error;
  const message = reading.withEvents("exception.message").at(-1) ?? span.statusMessage;
  const address = reading.text("server.address");
  const stack = span.events.map(({ attributes }) => scalarOf(attributes["exception.stacktrace"])).findLast(Boolean);
  const causes = String(stack ?? "").match(/^Caused by: .*/gm) ?? [];
  return {
    scope: span.scope.name,
    meaning: meaningOf(reading),
    attributeKeys: Object.keys(span.attributes),
    method: shape.method ?? micrometer("method")?.toUpperCase() ?? null,
    status: reading.number("http.response.status_code") ?? (Number(micrometer("status")) || undefined),
    address: address && `${address}:${reading.text("server.port")}`,
    database: reading.text("db.system.name"),
    statement: [...vocabulary.keysOf("db.query.text"), "jdbc.query[0]"].map(textAt).find(Boolean),
    messages: reading.number("messaging.batch.message_count"),
    threw: span.events.some(({ name }) => name === "exception"),
    error: [[type === "error" ? "" : type, message].filter(Boolean).join(": "), ...causes].join("\n"),
  };
}

/** A fact whose span can no longer be read has none. */
export async function detailsOf({ store, rules }: Books, facts: Set<Fact>): Promise<Map<Fact, Details>> {
  if (facts.size === 0) return new Map();
  const vocabulary = new Vocabulary(rules.mapping);
  const spans = await spansOf(store, [...facts]);
  return new Map(Array.from(spans, ([fact, span]) => [fact, detailsIn(span, fact, vocabulary)]));
}
