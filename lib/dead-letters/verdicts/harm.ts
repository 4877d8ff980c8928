import type { TraceNode } from "../../ledger/assembly/trace-node";
import { isMarked } from "../../ledger/facts/fact";
import { isAtomic, isCommit, onlyReads } from "../../ledger/facts/statement";
import { UNDONE_ERRORS } from "../../ledger/libraries/sql";
import { packId } from "../../spans/unpacker";
import { classifyError } from "./cause-kind";
import type { ObservedDeadLetter } from "./input";
import type { SpanDetails } from "./span-details";
import { surroundingSpans } from "./surroundings";
import { childNodes, isKind, isWithin } from "./trace-index";

/**
 * What one span may have done that a replay would repeat.
 *
 * `wrote`: the call may write, and it succeeded.
 * `lost`: the call may write, and it got no answer.
 * `unclear`: nothing proves that the call wrote nothing.
 */
export type Harm = "none" | "wrote" | "lost" | "unclear";

const READ_METHODS = ["GET", "HEAD", "OPTIONS"];
const CALL_KEY = /^(?:db|rpc|http|url|messaging|jdbc|sql|aws|peer|server|net\.peer|gen_ai|faas\.invoked)[._]/;
/**
 * These attributes mark a web framework's spans of middleware, handlers and responses. Such spans describe the request
 * being served, and not a call.
 */
const FRAMEWORK_KEY = /^(?:http\.route|(?:express|koa|fastify|hapi|nestjs|asgi\.event)\.type)$/;
const CALL_WORD =
  /(?:^|[^a-z])(?:insert|update|upsert|delete|remove|save|store|persist|merge|flush|write|put|post|patch|create|add|set|commit|exec|execute|query|sql|db|rpc|grpc|http|call|invoke|send|publish|enqueue|emit|notify|upload|submit|charge|pay|payment|capture|refund|transfer|debit|credit|reserve|book|ship|cancel)(?:$|[^a-z])/i;
/** A callee answers with these gRPC codes before it does any of the work. */
const DECLINED =
  /^(?:INVALID_ARGUMENT|NOT_FOUND|ALREADY_EXISTS|PERMISSION_DENIED|FAILED_PRECONDITION|OUT_OF_RANGE|UNIMPLEMENTED|UNAUTHENTICATED)$/;
const NEVER_SENT = /connection refused|ECONNREFUSED|actively refused|connect timed out|UnknownHostException/i;

/** Whether this span forwards the message itself, to be tried again or to be kept as this dead letter. */
export function forwardsMessage(node: TraceNode, { letter, around: { deliveries } }: ObservedDeadLetter): boolean {
  const { kind, forwards, destination } = node.fact.shape;
  if (kind !== "producer") return false;
  if (forwards === "deadLetter" || deliveries.some(({ span }) => isWithin(span, node))) return true;
  const toSource =
    destination === letter.origin || deliveries.some(({ span }) => span.fact.shape.destination === destination);
  // A send to another queue's retry topic is new work, and so is a plain send to the message's own queue.
  if (forwards === "retry" || toSource) return forwards === "retry" && toSource;
  if (destination === letter.queue && !letter.queueGuessed) return true;
  return letter.origin !== null && node.fact.spanId === packId(letter.clues.spanId ?? "");
}

function isSettlement({ fact: { shape } }: TraceNode, details: SpanDetails | undefined): boolean {
  const { acknowledges, settlesIn } = details?.meaning ?? {};
  const isHousekeeping = shape.role === "overhead" && shape.kind === "client" && shape.attemptKind !== "reconnect";
  return isHousekeeping || shape.failsDelivery || (shape.kind !== "consumer" && Boolean(acknowledges ?? settlesIn));
}

/** Whether this is the call with which a settlement, or a send that forwards the message, reaches its own broker. */
function reachesBroker({ parent, fact }: TraceNode, own: SpanDetails, subject: ObservedDeadLetter): boolean {
  const outer = parent && subject.details.get(parent.fact);
  if (!parent || !outer || !(isSettlement(parent, outer) || forwardsMessage(parent, subject))) return false;
  if (fact.shape.kind !== "client" && fact.shape.kind !== "producer") return false;
  return own.database === null
    ? own.address !== null && own.address === outer.address
    : own.database === outer.meaning.settlesIn;
}

/**
 * Whether the span only tells the broker about the message. Such a span is not part of the work that the message asks
 * for.
 */
export function endsDelivery(node: TraceNode, subject: ObservedDeadLetter): boolean {
  const details = subject.details.get(node.fact);
  return (
    isSettlement(node, details) ||
    forwardsMessage(node, subject) ||
    (!!details && reachesBroker(node, details, subject))
  );
}

/** An INTERNAL span may be the only record of a call. */
function looksLikeCall(node: TraceNode, { attributeKeys, method, statement }: SpanDetails): boolean {
  const { shape } = node.fact;
  const children = childNodes(node);
  if (statement !== undefined) return true;
  if (attributeKeys.some((key) => FRAMEWORK_KEY.test(key)) || children.some((child) => !isKind(child, "internal")))
    return false;
  if (shape.callee !== null || shape.rpc || method !== null) return true;
  if (children.length > 0) return false;
  if (isMarked(node.fact)) return true;
  return (
    attributeKeys.some((key) => CALL_KEY.test(key)) || CALL_WORD.test(shape.name.replace(/([a-z])([A-Z])/g, "$1 $2"))
  );
}

export function isRead({ fact: { shape } }: TraceNode, details: SpanDetails): boolean {
  const { method, database, statement, emptyStatement, meaning } = details;
  if (shape.kind === "producer") return false;
  if (method !== null) return READ_METHODS.includes(method);
  if (statement === undefined && !shape.rpc && meaning.onlyConnects) return true;
  if (emptyStatement && shape.role === "detail") return true;
  return onlyReads(database, shape.name, statement);
}

/**
 * A commit adds nothing to the statements before it, provided that those statements have spans and so are judged
 * themselves.
 */
const commitsWhatIsSeen = (
  { fact }: TraceNode,
  { statement }: SpanDetails,
  { around, details }: ObservedDeadLetter,
): boolean =>
  isCommit(fact.shape.name, statement) &&
  surroundingSpans(around).some((other) => {
    const seen = details.get(other.fact)?.statement;
    return other.fact.shape.service === fact.shape.service && /^\s*select\b/i.test(seen ?? "");
  });

/**
 * A failed call wrote nothing only if it failed before the work began, or if the work has spans of its own that are
 * judged separately.
 */
function assessFailure(
  node: TraceNode,
  { status, database, statement, error }: SpanDetails,
  { details }: ObservedDeadLetter,
): Harm {
  const { result, kind, name, error: code } = node.fact.shape;
  const inner = childNodes(node).filter((child) => isKind(child, "server", "client"));
  if (result === "unsent" || result === "refused" || status === 429 || status === 503) return "none";
  if (kind === "server") return result === "failed" || (result === "gateway" && inner.length > 0) ? "none" : "lost";
  const isSend = (child: TraceNode): boolean => {
    const own = details.get(child.fact);
    return result !== "gaveUp" && own !== undefined && !isRead(child, own);
  };
  if (inner.some((child) => isKind(child, "server") || isSend(child))) return "none";
  const isSingleStatement = database !== null && isAtomic(name, statement) && !/batch|bulk/i.test(error);
  if (isSingleStatement && result === "failed" && UNDONE_ERRORS.has(code ?? "")) return "none";
  const ending = classifyError(error);
  if (result === "gaveUp" || result === "gateway" || ending === "timeout" || status === 502) return "lost";
  if (status !== undefined)
    return status >= 400 && status < 500 && status !== 408 && status !== 499 ? "none" : "unclear";
  if (DECLINED.test(code ?? "") || NEVER_SENT.test(error)) return "none";
  return isSingleStatement && (ending === "transient" || ending === "permanent") ? "none" : "unclear";
}

/**
 * Judges a span by what the span itself records. A rule that changes its outcome, or ignores it, does not undo what it
 * did.
 */
export function assessHarm(node: TraceNode, subject: ObservedDeadLetter): Harm {
  const { shape } = node.fact;
  const details = subject.details.get(node.fact);
  if (shape.effect === "committed" || shape.statedOutcome === "completed") return "wrote";
  if (shape.kind === "consumer") return "none";
  if (!details) return "unclear";
  if (endsDelivery(node, subject)) return "none";
  if (shape.kind === "internal" && !looksLikeCall(node, details)) return "none";
  if (isRead(node, details) || commitsWhatIsSeen(node, details, subject)) return "none";

  const stated = shape.attemptOutcome;
  if (stated === "succeeded" || stated === "abandoned") return "wrote";
  if (stated === "uncertain") return "lost";
  if (shape.hiddenRetries > 0 && shape.result !== "ok") return "unclear";
  if (stated === "unsent" || stated === "rejected" || stated === "expired") return "none";
  if (shape.result !== "ok" || (details.status ?? 0) >= 400) return assessFailure(node, details, subject);
  return shape.kind === "internal" ? "unclear" : "wrote";
}
