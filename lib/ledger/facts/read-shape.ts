// Works out the shape of a span. This runs once for each signature, so it may read only what the signature and the hints
// cover. See `Scanner` in lib/spans/scan.ts.

import { DIMENSION_TABLE, SPAN_DIMENSIONS } from "../dimensions";
import { LIBRARIES } from "../libraries";
import type { SpanRole } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";
import { type InterpretedSpan, interpretSpan } from "./meaning";
import { ATTEMPT_OUTCOMES, type BackgroundKind, type SpanResult, STATED_OUTCOMES } from "./outcomes";
import { classifyHttpRequest, classifyRpc, isReadRpc, type RequestPurpose } from "./request-purpose";
import { ATTEMPT_KINDS, parseShape, type Shape, type StoredShape } from "./shape";
import { readEnding, readHttpStatus } from "./span-ending";
import type { SpanHints } from "./span-hints";
import { onlyReads } from "./statement";

const DEAD_LETTER = /(?:^|[^a-z])(?:dl[qtx]|dead[^a-z]?letter(?:s|ed|queue)?)(?:$|[^a-z])/i;
const RETRY_TOPIC = /[-._]retry(?:[-._]\d+\w{0,2}){0,2}$/i;
const MAX_HIDDEN_RETRIES = 100;
const SWITCHING_PROTOCOLS = 101;

export const isReadMethod = (method: string | null): boolean => method === "GET" || method === "HEAD";

const isDeadLetterName = (name: string): boolean => DEAD_LETTER.test(name.replace(/([a-z])([A-Z])/g, "$1-$2"));

function readCallee(reader: AttributeReader): string | null {
  const address = reader.text("server.address");
  const port = reader.text("server.port");
  return (
    reader.text("peer.service") ?? (address && port ? `${address}:${port}` : address) ?? reader.text("db.system.name")
  );
}

function readRole(reader: AttributeReader, libraryRole: SpanRole | undefined, isRoutine: boolean): SpanRole {
  const type = reader.oneOf("messaging.operation.type", ["receive", "settle"]);
  const emptyPoll = type === "receive" && reader.number("messaging.batch.message_count") === 0;
  if (emptyPoll || type === "settle" || reader.oneOf("attempt.kind", ["reconnect"])) return "overhead";
  return libraryRole ?? (type === "receive" ? "receive" : isRoutine ? "routine" : "work");
}

/** A span with no URL may still have its route in its name. */
function readPurpose(
  reader: AttributeReader,
  method: string | null,
  rpc: boolean,
  hints: SpanHints,
): RequestPurpose | null {
  const { name } = reader.span;
  if (readHttpStatus(reader) === SWITCHING_PROTOCOLS) return "watch";
  if (rpc) return classifyRpc(name);
  const goesByName = isReadMethod(method) && !reader.has("url.full") && !reader.has("url.path");
  return goesByName ? classifyHttpRequest(name.replace(/^[^/]*/, ""), "") : hints.purpose;
}

function chooseBackgroundKind(
  role: SpanRole,
  purpose: RequestPurpose | null,
  isDatabase: boolean,
): BackgroundKind | null {
  if (purpose === "probe" || purpose === "scrape") return purpose;
  if (role === "connect" || role === "detail") return "connection";
  if (role !== "work") return "queue";
  return isDatabase ? "database" : null;
}

function readGraphql(reader: AttributeReader): Pick<StoredShape, "graphql" | "graphqlName"> {
  const type = reader.oneOf("graphql.operation.type", ["query", "mutation", "subscription"]);
  if (!type) return { graphql: reader.has("graphql.field.name") ? "field" : null, graphqlName: null };
  return { graphql: type, graphqlName: `${type} ${reader.text("graphql.operation.name") ?? ""}`.trim() };
}

/** A connection that could not be had carried no request, whatever the error says. */
function chooseResult(meaning: InterpretedSpan, role: SpanRole, ending: SpanResult): SpanResult {
  const result = meaning.result ?? ending;
  return role === "connect" && result !== "ok" && result !== "refused" ? "unsent" : result;
}

function countHiddenRetries(reader: AttributeReader, result: SpanResult): number {
  const counts = LIBRARIES.map(({ hiddenRetries: signal }) => {
    if (!signal) return 0;
    if ("key" in signal) return Math.floor(Number(reader.raw(signal.key))) || 0;
    // A last try that failed has an event too.
    return (
      reader.span.events.filter(({ name }) => name === signal.event).length -
      (result === "ok" || result === "gaveUp" ? 0 : 1)
    );
  });
  return Math.min(MAX_HIDDEN_RETRIES, Math.max(...counts));
}

function readDimensions(reader: AttributeReader): StoredShape["dimensions"] {
  const values = SPAN_DIMENSIONS.flatMap((dimension) => {
    const value = reader.text(DIMENSION_TABLE[dimension].attribute);
    return value === null ? [] : [[dimension, value]];
  });
  return values.length > 0 ? Object.fromEntries(values) : null;
}

export function readShape(reader: AttributeReader, hints: SpanHints, hasLocalParent: boolean): Shape {
  const { host, weight } = hints;
  const { name } = reader.span;
  const meaning = interpretSpan(reader);
  const kind = meaning.kind ?? reader.span.kind;
  const named = reader.text("messaging.destination.name") ?? meaning.destination ?? null;
  const retried = named !== null && RETRY_TOPIC.test(named);
  const destination = retried ? named.replace(RETRY_TOPIC, "") : named;
  const ending = readEnding(reader, kind);
  const method = (reader.text("http.request.method") ?? reader.text("http.method"))?.trim().toUpperCase() ?? null;
  const rpc =
    meaning.rpc === true || reader.text("rpc.system.name") !== null || reader.text("rpc.status_code") !== null;
  const purpose = readPurpose(reader, method, rpc, hints);
  const role = readRole(
    reader,
    ending.skipped ? "overhead" : meaning.role,
    purpose === "probe" || purpose === "scrape",
  );
  const result = chooseResult(meaning, role, ending.result);
  const databaseSystem = reader.text("db.system.name") ?? meaning.database ?? null;
  const model = reader.text("gen_ai.provider.name");
  const hasPath = rpc || reader.has("url.full") || reader.has("url.path");
  const stored: StoredShape = {
    kind,
    name,
    scope: reader.span.scope.name,
    service: reader.text("service.name") ?? "unknown_service",
    version: reader.text("service.version"),
    environment: reader.text("deployment.environment.name"),
    callee:
      named ?? readCallee(reader) ?? meaning.callee ?? host ?? (kind === "client" ? (model ?? databaseSystem) : null),
    mayFailOver: kind === "client" && hasPath && named === null && reader.text("peer.service") === null,
    method,
    rpc,
    reads:
      isReadMethod(method) ||
      (rpc && isReadRpc(name)) ||
      hints.reads ||
      model !== null ||
      onlyReads(databaseSystem, name, undefined),
    system: databaseSystem ?? model ?? meaning.system ?? null,
    database: databaseSystem && reader.text("db.namespace"),
    destination,
    group: reader.text("messaging.consumer.group.name"),
    role,
    background:
      meaning.background ??
      chooseBackgroundKind(
        ending.skipped ? "work" : role,
        purpose,
        databaseSystem !== null && (kind === "client" || kind === "internal"),
      ),
    streamName: purpose === "probe" || purpose === "scrape" ? null : purpose,
    handlesRequest: kind === "internal" && meaning.handlesRequest === true,
    endsAtHangUp: meaning.endsAtHangUp ?? null,
    throttlesWith400: meaning.throttlesWith400 === true,
    sendsChunk: meaning.sendsChunk === true,
    ...readGraphql(reader),
    localParent: kind === "server" && hasLocalParent,
    forwards:
      kind !== "producer" || named === null ? null : isDeadLetterName(named) ? "deadLetter" : retried ? "retry" : null,
    requestName: retried ? name.replace(named, () => destination as string) : name,
    failsDelivery: meaning.failsDelivery === true,
    namesMessage: meaning.namesMessage === true,
    hiddenRetries: countHiddenRetries(reader, result),
    result,
    error: result === "ok" || result === "silent" ? null : (meaning.error ?? ending.error ?? "error"),
    weight: weight !== null && weight > 1 ? weight : null,
    clientError: ending.clientError === true && result === "failed",
    timeout: ending.timeout === true || (role === "connect" && ending.result === "gaveUp"),
    httpStatus: readHttpStatus(reader) ?? null,
    operationName: reader.text("operation.name"),
    dimensions: readDimensions(reader),
    async: reader.flag("operation.async"),
    statedOutcome: reader.oneOf("operation.outcome", STATED_OUTCOMES),
    attemptKind: reader.oneOf("attempt.kind", ATTEMPT_KINDS) ?? (meaning.repeats ? "resubmit" : null),
    attemptOutcome: reader.oneOf("attempt.outcome", ATTEMPT_OUTCOMES),
    effect: reader.oneOf("attempt.effect", ["committed", "deduplicated"]),
    policy: reader.text("attempt.policy"),
    breakerName: reader.text("breaker.name"),
    breakerState: reader.oneOf("breaker.state", ["closed", "open", "half_open"]),
    bulkheadName: reader.text("bulkhead.name"),
  };
  return parseShape(JSON.stringify(stored));
}
