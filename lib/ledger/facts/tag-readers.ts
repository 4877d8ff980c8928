// Says which attribute sets each of a fact's tags, and how its value is parsed.

import { LATEST_MICROS } from "../../spans/repair";
import type { Scalar } from "../../spans/span";
import { parseRfc3339Micros } from "../../spans/timestamp";
import { LIBRARIES } from "../libraries";
import { toNumber } from "./attribute-reader";
import { COST_SCALE, type Tags } from "./fact";
import { isPlaceholder, isPlaceholderText } from "./placeholders";
import type { TagAttribute } from "./vocabulary";

export type SetTag = (tags: Tags, value: Scalar) => void;

/** Negative, infinite and unreadable amounts are left out rather than guessed at. */
function parseAmount(value: Scalar, scale = 1): number | undefined {
  const amount = toNumber(value);
  return amount !== undefined && amount >= 0 && amount < 1e15 ? Math.round(amount * scale) : undefined;
}

function parseDeadline(value: Scalar): number | undefined {
  const deadline = parseAmount(value, 1000) ?? parseRfc3339Micros(String(value));
  // Zero is how most languages write "none".
  return deadline && deadline > 0 ? Math.min(deadline, LATEST_MICROS) : undefined;
}

function parseId(isMissing: (id: string) => boolean, value: Scalar): string | undefined {
  const id = String(value);
  return isMissing(id) ? undefined : id;
}

/** The first value that can be read wins. */
function makeSetter<K extends keyof Tags>(tag: K, read: (value: Scalar) => Tags[K]): SetTag {
  return (tags, value) => {
    tags[tag] ??= read(value);
  };
}

export const NAMED_TAGS: [TagAttribute, SetTag][] = [
  // Most root spans have these two tags, and a dedicated function sets them several times faster than `makeSetter`.
  [
    "operation.id",
    (tags, value) => {
      tags.operationId ??= parseId(isPlaceholder, value);
    },
  ],
  [
    "operation.tenant",
    (tags, value) => {
      tags.tenant ??= String(value);
    },
  ],
  ["operation.scope", makeSetter("scope", String)],
  ["operation.fingerprint", makeSetter("fingerprint", String)],
  ["operation.deadline", makeSetter("deadline", parseDeadline)],
  ["attempt.step", makeSetter("step", String)],
  ["attempt.number", makeSetter("number", parseAmount)],
  ["attempt.cost", makeSetter("cost", (value) => parseAmount(value, COST_SCALE))],
  ["attempt.timeout_ms", makeSetter("timeout", (value) => parseAmount(value, 1000))],
  ["attempt.queued_ms", makeSetter("queued", (value) => parseAmount(value, 1000))],
  ["bulkhead.active", makeSetter("bulkheadActive", parseAmount)],
  ["bulkhead.limit", makeSetter("bulkheadLimit", parseAmount)],
  ["queue.depth", makeSetter("queueDepth", parseAmount)],
  ["queue.limit", makeSetter("queueLimit", parseAmount)],
  ["messaging.message.id", makeSetter("messageId", (value) => parseId(isPlaceholderText, value))],
  ["http.request.header.idempotency-key", makeSetter("idempotencyKey", (value) => parseId(isPlaceholder, value))],
  [
    "operation.key",
    (tags, value) => {
      tags.businessKeys = [...(tags.businessKeys ?? []), String(value)];
    },
  ],
];

/** The libraries' own retry counters, which stand in for `attempt.number`. */
export const KEYED_TAGS = LIBRARIES.flatMap(({ counters = [] }) => counters).map(({ key, first }): [string, SetTag] => [
  key,
  makeSetter("number", (value) => {
    const count = parseAmount(value);
    return count === undefined ? undefined : count + 1 - first;
  }),
]);
