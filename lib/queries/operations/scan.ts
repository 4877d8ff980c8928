import { setImmediate } from "node:timers/promises";
import { groupBy } from "../../collections";
import { DIMENSIONS } from "../../ledger/dimensions";
import { findEmailsAndCards } from "../../masking/text";
import { Masker } from "../../spans/mask";
import type { Span, Value } from "../../spans/span";
import { Unpacker } from "../../spans/unpacker";
import { unpackBlock } from "../../store/journal/blocks";
import { findBlocksOverlapping } from "../../store/journal/partitions";
import type { Store } from "../../store/store";
import { resolveLayerId, type Selection, toRange } from "../core/selection";
import { type OperationItem, toOperationItems } from "./list";
import { findOwningOperations, loadTrace, MOST_MATCHES } from "./search";

const BLOCKS_PER_REPORT = 8;

export interface ScanProgress {
  scanned: number;
  total: number;
  /** The operations that were found since the last report. */
  operations: OperationItem[];
  /** True if the scan stopped early, because it found as many operations as a page can show. */
  full: boolean;
}

const collectTexts = (value: Value): string[] =>
  typeof value === "object" ? Object.values(value ?? {}).flatMap(collectTexts) : [String(value)];

/**
 * Text matches a span that has the text anywhere in a name, a message or a value. Text of the form `key=value` also
 * matches an attribute with exactly that value.
 */
function buildMatcher(text: string): { mayHold(block: Buffer): boolean; matches(span: Span): boolean } {
  const [, key, value] = /^([\w.-]+)\s*=\s*"?(.*?)"?$/s.exec(text) ?? [];
  // Numbers and booleans are not stored as text, so a block's bytes cannot be searched for them.
  const literal = !/^(?:-?[\d.]+|true|false)$/.test(text);
  return {
    mayHold: (block) => !literal || block.includes(text) || (key !== undefined && block.includes(key)),
    matches(span) {
      const holders = [
        span.attributes,
        span.resource,
        ...[...span.events, ...span.links].map(({ attributes }) => attributes),
      ];
      if (
        key !== undefined &&
        holders.some(
          (holder) => Object.hasOwn(holder, key) && collectTexts(holder[key] as Value).includes(value as string),
        )
      )
        return true;
      return [span.name, span.statusMessage, ...span.events.map(({ name }) => name), ...collectTexts(holders)].some(
        (held) => held.includes(text),
      );
    },
  };
}

/**
 * Reads the window's spans, newest first, to find the operations that hold some text. To cancel the scan, stop
 * iterating.
 */
export async function* scan(
  store: Store,
  selection: Selection,
  typed: string,
  now: number,
): AsyncGenerator<ScanProgress> {
  const range = toRange(selection);
  const layer = await resolveLayerId(store, selection);
  // An email address or a card number is stored as its hash, unless it is an id.
  const stored = new Masker(store.journal.maskKey, new Set()).text(typed.trim(), findEmailsAndCards);
  const matchers = [...new Set([typed.trim(), stored])].map(buildMatcher);
  const blocks = await findBlocksOverlapping(store, range);
  const unpacker = new Unpacker();
  const seen = new Set<string>();
  let found = 0;

  for (let scanned = 0; scanned === 0 || scanned < blocks.length; scanned += BLOCKS_PER_REPORT) {
    const hits: Span[] = [];
    for (const block of (
      await Promise.all(blocks.slice(scanned, scanned + BLOCKS_PER_REPORT).map((read) => read()))
    ).flat()) {
      const packed = unpackBlock(block);
      if (!matchers.some(({ mayHold }) => mayHold(packed.sparse))) continue;
      unpacker.walk(packed, () => {
        const span = unpacker.end >= range.from && unpacker.start < range.to ? unpacker.decode() : undefined;
        if (span && matchers.some(({ matches }) => matches(span))) hits.push(span);
      });
      await setImmediate();
    }

    const operations: OperationItem[] = [];
    for (const [traceId, spans] of groupBy(hits.reverse(), (span) => span.traceId)) {
      if (found + operations.length >= MOST_MATCHES) break;
      const owners = await findOwningOperations(
        store,
        await loadTrace(store, traceId),
        new Set(spans.map(({ spanId }) => spanId)),
      );
      const fresh = owners.filter(
        ({ record, account }) =>
          !seen.has(record.key.text) &&
          (layer === undefined || account.attemptRecords.some((attemptRecord) => attemptRecord.layer === layer)),
      );
      for (const { record } of fresh) seen.add(record.key.text);
      const items = await toOperationItems(store, fresh, now);
      operations.push(
        ...items.filter((item) =>
          DIMENSIONS.every((dimension) => (selection[dimension] ?? item[dimension]) === item[dimension]),
        ),
      );
    }
    found += operations.length;
    yield {
      scanned: Math.min(blocks.length, scanned + BLOCKS_PER_REPORT),
      total: blocks.length,
      operations,
      full: found >= MOST_MATCHES,
    };
    if (found >= MOST_MATCHES) return;
    await setImmediate();
  }
}
