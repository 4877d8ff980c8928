import type { TermOf } from "../../ledger/account";
import { emptyTags, type Fact, NO_TAGS, type Tags } from "../../ledger/fact";
import type { Trace } from "../../ledger/letters";
import type { Shape } from "../../ledger/shape";
import type { ByteReader, ByteWriter } from "../../spans/bytes";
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

// A parent is written as how many facts back it is, when it is near; else in full.
const NO_PARENT = 0;
const FULL_PARENT = 1;
const NEAR = 16;

function writeTags(writer: ByteWriter, tags: Readonly<Tags>): void {
  const values: Tags[keyof Tags][] = tags === NO_TAGS ? [] : Object.values(tags);
  values.forEach((value, index) => {
    if (value === undefined) return;
    writer.number(index + 1);
    if (typeof value === "number") writer.number(value);
    else if (typeof value === "string") writer.text(value);
    else writer.text(JSON.stringify(value));
  });
  writer.number(0);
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
  let back = 1;
  while (back <= NEAR && back <= at && (facts[at - back] as Fact).spanId !== parentId) back++;
  if (back <= NEAR && back <= at) writer.number(FULL_PARENT + back);
  else {
    writer.number(parentId ? FULL_PARENT : NO_PARENT);
    writer.units(parentId);
  }
}

export interface StoredTrace extends Trace {
  row: number;
  /** The one block that holds all its spans, if its facts are to be read from there again; else 0. */
  leftIn: number;
}

export function writeTrace(writer: ByteWriter, trace: StoredTrace, termOf: TermOf): void {
  const opened = openRow(writer, trace.row);
  writer.hex(trace.traceId);
  writer.number(trace.leftIn);
  if (!trace.leftIn) writeFacts(writer, trace, termOf);
  writer.close(opened);
}

function writeFacts(writer: ByteWriter, { facts, letters }: Trace, termOf: TermOf): void {
  writer.text(letters.length ? JSON.stringify(letters) : "");
  facts.forEach((fact, at) => {
    const previous = at > 0 ? facts[at - 1] : undefined;
    writer.units(fact.spanId);
    writeParent(writer, facts, at);
    writer.number(fact.start - (previous?.start ?? 0));
    writer.number(fact.end - fact.start);
    writer.number(termOf("shape", fact.shape.text));
    writer.number(fact.request);
    writeTags(writer, fact.tags);
    writer.signed(fact.block - (previous?.block ?? 0));
  });
}

export function readTrace(reader: RowReader, shapeOf: (term: number) => Shape): StoredTrace {
  const traceId = reader.text("hex");
  const leftIn = reader.number();
  const letters = leftIn ? "" : reader.text();
  const facts: Fact[] = [];
  let start = 0;
  let block = 0;
  while (!reader.isEmpty) {
    const spanId = reader.fourUnits();
    const parent = reader.number();
    const parentId =
      parent === NO_PARENT
        ? ""
        : parent === FULL_PARENT
          ? reader.fourUnits()
          : (facts.at(FULL_PARENT - parent) as Fact).spanId;
    start += reader.number();
    const end = start + reader.number();
    const shape = shapeOf(reader.number());
    const request = reader.number();
    const tags = readTags(reader);
    block += reader.signed();
    facts.push({ traceId, spanId, parentId, start, end, shape, request, tags, block });
  }
  return { row: reader.row, traceId, leftIn, facts, letters: letters ? JSON.parse(letters) : [] };
}
