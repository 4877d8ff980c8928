import { groupBy } from "../../collections";
import { isPlaceholder } from "../../ledger/facts/placeholders";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import { type Span, toScalar } from "../../spans/span";
import type { Declared } from "../core/sources";

const FEWEST_TRACES = 10;
const SHOWN = 3;

/** These keys vary like an id, but they are known not to identify one business intent. */
const NOT_AN_INTENT =
  /^(?:url|net|network|client|server|thread|code|db|exception|error|attempt|operation|messaging|rpc|aws|user_agent|process|bullmq|celery)\.|^http\.(?!request\.header\.)|request[-_.]?id$|trace|span|user|customer|account|session|tenant|time|date|duration|length|size|amount|price|total/i;
const LOOKS_LIKE_ID = /^(?!masked-)[\w.:/+=@-]{1,128}$/;
const NAMED_LIKE_ID = /(?:^|[._-]|[a-z](?=[A-Z]))(?:id|key|uuid|number|ref(?:erence)?|token)$/i;

export interface IdProposal {
  key: string;
  example: string;
  services: string[];
  /** The share of the untagged traces that were read which have this key. */
  traceShare: number;
  /**
   * How often a value came again in a later trace after a failure. Without the id, these retries count as new demand.
   */
  joins: number;
}

interface AttributeOccurrence {
  value: string;
  start: number;
  failed: boolean;
}

function evaluateKey(key: string, traces: Span[][], total: number): IdProposal | undefined {
  const occurrences: AttributeOccurrence[] = [];
  const services = new Set<string>();
  for (const spans of traces) {
    const spansWithKey = spans.filter(({ attributes }) => Object.hasOwn(attributes, key));
    const values = new Set(spansWithKey.map(({ attributes }) => String(toScalar(attributes[key]) ?? "")));
    const [value = ""] = values;
    for (const { resource } of spansWithKey) services.add(String(resource["service.name"]));
    const failed = spansWithKey.some(
      ({ status, attributes }) => status === "error" || Number(attributes["http.response.status_code"]) >= 400,
    );
    if (values.size === 1 && LOOKS_LIKE_ID.test(value))
      occurrences.push({ value, failed, start: Number(spansWithKey[0]?.startTimeUnixNano) });
  }
  const byValue = [
    ...groupBy(
      occurrences.sort((a, b) => a.start - b.start),
      ({ value }) => value,
    ).values(),
  ];
  const repeats = byValue.flatMap((own) => own.slice(0, -1));
  const joins = repeats.filter(({ failed }) => failed).length;
  // An operation id has one value in a trace, and repeats only after a failure. A customer's or a product's id also
  // repeats after a success.
  const behavesLikeId =
    occurrences.length >= 0.95 * traces.length &&
    byValue.length >= FEWEST_TRACES / 2 &&
    repeats.length - joins <= 0.1 * occurrences.length;
  const hasEvidence = joins > 0 || services.size > 1 || NAMED_LIKE_ID.test(key);
  if (!behavesLikeId || !hasEvidence) return undefined;
  return {
    key,
    example: occurrences[0]?.value as string,
    services: [...services].sort(),
    traceShare: traces.length / total,
    joins,
  };
}

/** Finds attributes that behave like an operation id. The likeliest comes first. */
export function proposeIds(traces: Span[][], config: Declared): IdProposal[] {
  const known = new Vocabulary(config.attributes);
  const used = new Set([...known.listKeys("operation.id"), ...known.listKeys("http.request.header.idempotency-key")]);
  const isTagged = ({ attributes }: Span): boolean =>
    known.listKeys("operation.id").some((key) => !isPlaceholder(String(toScalar(attributes[key]))));
  const untagged = traces.filter((spans) => !spans.some(isTagged));
  const keyed = untagged.flatMap((spans) =>
    [...new Set(spans.flatMap(({ attributes }) => Object.keys(attributes)))].map((key) => ({ key, spans })),
  );
  return [...groupBy(keyed, ({ key }) => key)]
    .filter(([key, own]) => own.length >= FEWEST_TRACES && !used.has(key) && !NOT_AN_INTENT.test(key))
    .flatMap(
      ([key, own]) =>
        evaluateKey(
          key,
          own.map(({ spans }) => spans),
          untagged.length,
        ) ?? [],
    )
    .sort((a, b) => b.joins - a.joins || b.services.length - a.services.length || b.traceShare - a.traceShare)
    .slice(0, SHOWN);
}
