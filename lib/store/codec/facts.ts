// The encoding of a trace's row: its id, its `factsBlock`, and, unless that is set, its link messages and its facts.

import { emptyTags, type Fact, NO_TAGS, type Tags } from "../../ledger/facts/fact";
import type { Shape } from "../../ledger/facts/shape";
import { EMPTY_LIST } from "../../ledger/small-collections";
import type { ByteReader, ByteWriter } from "../../spans/bytes";
import type { StoredTrace } from "../stored";
import { openRow, type RowReader } from "./rows";

const TAG_NAMES = Object.keys(NO_TAGS) as (keyof Tags)[];
const TEXT_TAGS: ReadonlySet<keyof Tags> = new Set([
  "operationId",
  "scope",
  "tenant",
  "fingerprint",
  "step",
  "messageId",
  "idempotencyKey",
] as const);

// A parent among the previous `NEAR` facts is written as its distance. Any other parent's id is written in full.
const NO_PARENT = 0;
const FULL_PARENT = 1;
const NEAR = 16;

function writeTags(writer: ByteWriter, tags: Readonly<Tags>): void {
  let index = 0;
  for (const name in tags) {
    const value = tags[name as keyof Tags];
    index++;
    if (value === undefined) continue;
    writer.number(index);
    if (typeof value === "number") writer.number(value);
    else writer.text(typeof value === "string" ? value : JSON.stringify(value));
  }
}

function readTags(reader: ByteReader): Readonly<Tags> {
  let tags: Record<keyof Tags, unknown> | undefined;
  for (let index = reader.number(); index > 0; index = reader.number()) {
    const name = TAG_NAMES[index - 1] as keyof Tags;
    tags ??= emptyTags();
    if (name === "links" || name === "businessKeys") tags[name] = JSON.parse(reader.text());
    else tags[name] = TEXT_TAGS.has(name) ? reader.text() : reader.number();
  }
  return (tags as Tags | undefined) ?? NO_TAGS;
}

function writeParent(writer: ByteWriter, facts: readonly Fact[], at: number): void {
  const { parentId } = facts[at] as Fact;
  let back = parentId.length > 0 ? 1 : Infinity;
  while (back <= NEAR && back <= at && (facts[at - back] as Fact).spanId !== parentId) back++;
  if (back <= NEAR && back <= at) writer.number(FULL_PARENT + back);
  else {
    writer.number(parentId ? FULL_PARENT : NO_PARENT);
    writer.units(parentId);
  }
}

export function writeTrace(writer: ByteWriter, trace: StoredTrace, numberShape: (shape: Shape) => number): void {
  const opened = openRow(writer, trace.row);
  writer.hex(trace.traceId);
  writer.number(trace.factsBlock);
  if (!trace.factsBlock) {
    writer.text(trace.linkMessages.length ? JSON.stringify(trace.linkMessages) : "");
    writeFacts(writer, trace.facts, numberShape);
  }
  writer.close(opened);
}

export function writeFacts(writer: ByteWriter, facts: Fact[], numberShape: (shape: Shape) => number): void {
  writer.number(facts.length);
  for (let at = 0; at < facts.length; at++) {
    const fact = facts[at] as Fact;
    const previous = at > 0 ? facts[at - 1] : undefined;
    writer.units(fact.spanId);
    writeParent(writer, facts, at);
    if (previous) writer.signed(fact.start - previous.start);
    else writer.number(fact.start);
    writer.number(fact.end - fact.start);
    writer.number(numberShape(fact.shape));
    writer.number(fact.request);
    if (fact.tags !== NO_TAGS) writeTags(writer, fact.tags);
    writer.number(0);
    writer.signed(fact.block - (previous?.block ?? 0));
  }
}

/** Appends the decoded facts to `facts`, and returns that array. */
export function readFacts(
  reader: ByteReader,
  traceId: string,
  lookUpShape: (number: number) => Shape,
  facts: Fact[],
): Fact[] {
  let start = 0;
  let block = 0;
  for (let at = 0, count = reader.number(); at < count; at++) {
    const spanId = reader.fourUnits();
    const parent = reader.number();
    const parentId =
      parent === NO_PARENT
        ? ""
        : parent === FULL_PARENT
          ? reader.fourUnits()
          : (facts[facts.length + FULL_PARENT - parent] as Fact).spanId;
    start += at > 0 ? reader.signed() : reader.number();
    const end = start + reader.number();
    const shape = lookUpShape(reader.number());
    const request = reader.number();
    const tags = readTags(reader);
    block += reader.signed();
    facts.push({ traceId, spanId, parentId, start, end, shape, request, tags, block });
  }
  return facts;
}

/** Reads a trace without its facts and link messages. */
export const readTraceHead = (reader: RowReader): StoredTrace => ({
  row: reader.row,
  traceId: reader.text("hex"),
  factsBlock: reader.number(),
  facts: EMPTY_LIST,
  linkMessages: EMPTY_LIST,
});

export function readTrace(reader: RowReader, lookUpShape: (stringId: number) => Shape): StoredTrace {
  const trace = readTraceHead(reader);
  if (trace.factsBlock) return trace;
  const linkMessages = reader.text();
  if (linkMessages) trace.linkMessages = JSON.parse(linkMessages);
  trace.facts = readFacts(reader, trace.traceId, lookUpShape, []);
  return trace;
}
