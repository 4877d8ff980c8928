import { LATEST_MICROS } from "../../spans/repair";
import type { Scalar } from "../../spans/span";
import { LIBRARIES } from "../libraries";
import { toNumber } from "./attribute-reader";
import { COST_SCALE, type Tags } from "./fact";
import { isPlaceholder, isPlaceholderText } from "./placeholders";
import { parseRfc3339Micros } from "./timestamp";
import type { VaryingName } from "./vocabulary";

export type SetTag = (tags: Tags, value: Scalar) => void;

/** Negative, infinite and unreadable amounts are left out rather than guessed at. */
function amountOf(value: Scalar, scale = 1): number | undefined {
  const amount = toNumber(value);
  return amount !== undefined && amount >= 0 && amount < 1e15 ? Math.round(amount * scale) : undefined;
}

function deadlineOf(value: Scalar): number | undefined {
  const deadline = amountOf(value, 1000) ?? parseRfc3339Micros(String(value));
  // Zero is how most languages write "none".
  return deadline && deadline > 0 ? Math.min(deadline, LATEST_MICROS) : undefined;
}

function idUnless(isMissing: (id: string) => boolean, value: Scalar): string | undefined {
  const id = String(value);
  return isMissing(id) ? undefined : id;
}

/** The first value that can be read wins. */
function setter<K extends keyof Tags>(tag: K, read: (value: Scalar) => Tags[K]): SetTag {
  return (tags, value) => {
    tags[tag] ??= read(value);
  };
}

export const NAMED_TAGS: [VaryingName, SetTag][] = [
  // These two are on most roots, and a function of their own sets them several times quicker.
  [
    "operation.id",
    (tags, value) => {
      tags.operationId ??= idUnless(isPlaceholder, value);
    },
  ],
  [
    "operation.tenant",
    (tags, value) => {
      tags.tenant ??= String(value);
    },
  ],
  ["operation.scope", setter("scope", String)],
  ["operation.fingerprint", setter("fingerprint", String)],
  ["operation.deadline", setter("deadline", deadlineOf)],
  ["attempt.step", setter("step", String)],
  ["attempt.number", setter("number", amountOf)],
  ["attempt.cost", setter("cost", (value) => amountOf(value, COST_SCALE))],
  ["attempt.timeout_ms", setter("timeout", (value) => amountOf(value, 1000))],
  ["attempt.queued_ms", setter("queued", (value) => amountOf(value, 1000))],
  ["bulkhead.active", setter("bulkheadActive", amountOf)],
  ["bulkhead.limit", setter("bulkheadLimit", amountOf)],
  ["queue.depth", setter("queueDepth", amountOf)],
  ["queue.limit", setter("queueLimit", amountOf)],
  ["messaging.message.id", setter("messageId", (value) => idUnless(isPlaceholderText, value))],
  ["http.request.header.idempotency-key", setter("idempotencyKey", (value) => idUnless(isPlaceholder, value))],
  [
    "operation.key",
    (tags, value) => {
      tags.businessKeys = [...(tags.businessKeys ?? []), String(value)];
    },
  ],
];

/** The libraries' own counters. */
export const KEYED_TAGS = LIBRARIES.flatMap(({ counters = [] }) => counters).map(({ key, first }): [string, SetTag] => [
  key,
  setter("number", (value) => {
    const count = amountOf(value);
    return count === undefined ? undefined : count + 1 - first;
  }),
]);
