// Takes a bounded sample of the bad and the good attempts at a finding's service, with their properties.

import { groupBy, sum } from "../../collections";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import { TOTALS } from "../../ledger/measures/aggregates";
import type { AttemptRecord } from "../../ledger/measures/attempt-record";
import type { Attempt } from "../../ledger/rules/attempts";
import { type AttemptGroups, separateOperations } from "../../queries/compare/association";
import { topKeys } from "../../queries/core/narrow-tables";
import { queryAggregates } from "../../queries/core/selection";
import { readTotals } from "../../queries/core/summary";
import { loadTexts } from "../../queries/core/texts";
import { loadTraitCounts } from "../../queries/core/traits";
import { CALLEE_TRAITS, pickCalledService } from "../../queries/layers/callee";
import { addCallees } from "../../queries/layers/layer-callees";
import { pairAttemptsWithRecords } from "../../queries/operations/attempt-items";
import { type LedgerContext, recountOperations } from "../../queries/operations/find";
import type { ListedOperation } from "../../queries/operations/list";
import { chooseStableSlices, listFirstOfSlices } from "../../queries/operations/sample";
import { loadSpans } from "../../queries/operations/spans";
import type { Store } from "../../store/store";
import type { Finding, FindingSelection } from "../finding";
import { ADDRESS_PROPERTIES, type PropertyValues, readSpanProperties } from "./properties";

const MOST_LAYERS = 200;
const MOST_SLICES = 8;
/** About this many operations at the service are looked at. If few operations reach it, more are listed to find them. */
const LISTED = { wanted: 240, most: 960 };
const ATTEMPTS_PER_OPERATION = 3;

/** Says which attempts show a finding's trouble. */
export interface Trouble {
  /** The side of those attempts on which the service at fault is. */
  side: "receiver" | "caller";
  isBad(record: AttemptRecord): boolean;
}

export interface PropertySample {
  /** The sampled attempts of each operation. Bad operations are sampled more often than they occur. */
  operations: AttemptGroups<PropertyValues[]>;
  /** The share of all attempts at the service that are bad. */
  badShare: number;
}

interface ListedAttempt {
  listed: ListedOperation;
  record: AttemptRecord;
}

/** The attempts of each listed operation, before any span is read. */
export interface ListedSample extends Pick<PropertySample, "badShare">, Pick<Trouble, "side"> {
  operations: AttemptGroups<ListedAttempt[]>;
}

/** A finding's layer is only the worst of the service's layers. `reach` is about the share of operations that cross any. */
async function findServiceLayers(
  store: Store,
  { service, from, to }: Finding,
  selection: FindingSelection,
  side: Trouble["side"],
): Promise<{ stringIds: Set<number>; reach: number }> {
  const { totals, layers, traits } = await queryAggregates(store, selection, ["totals", "layers", "traits"]);
  const texts = await loadTexts(
    store,
    topKeys(layers, MOST_LAYERS, (column) => column(TOTALS.steps)),
  );
  const stored = Array.from(texts, ([stringId, text]) => ({ stringId, text }));
  const named = await addCallees(
    store,
    stored,
    await loadTraitCounts(store, traits, [...CALLEE_TRAITS]),
    selection.from,
  );
  const stringIds = named
    .filter((layer) =>
      side === "caller"
        ? layer.from === service
        : pickCalledService(layer) === service || (layer.from === from && layer.to === to),
    )
    .map(({ stringId }) => stringId);
  const crossed = sum(stringIds.map((stringId) => readTotals(layers.peek(stringId)).demand));
  return { stringIds: new Set(stringIds), reach: Math.min(1, crossed / (readTotals(totals.peek(0)).demand || 1)) };
}

/** Takes one item from each of `most` equal parts. The place in the part varies, so as not to follow a round robin. */
function takeSpread<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, at) => {
    const [from, to] = [Math.floor((at * items.length) / most), Math.floor(((at + 1) * items.length) / most)];
    return items[from + Math.floor((((at + 1) * Math.SQRT2) % 1) * (to - from))] as T;
  });
}

/** Callers that each know a service by another name say nothing about its instances, so their addresses are dropped. */
function dropSoleAddresses(read: [Attempt, PropertyValues][]): void {
  for (const own of groupBy(read, ([{ layer }]) => layer.from).values())
    for (const property of ADDRESS_PROPERTIES)
      if (new Set(own.flatMap(([, values]) => values[property] ?? [])).size < 2)
        for (const [, values] of own) values[property] = undefined;
}

async function readProperties(
  ledger: LedgerContext,
  wanted: ListedAttempt[],
  side: Trouble["side"],
  now: number,
): Promise<Map<AttemptRecord, PropertyValues>> {
  const records = new Set(wanted.map(({ record }) => record));
  const listed = [...new Set(wanted.map((each) => each.listed))];
  const operations = await recountOperations(
    ledger,
    listed.map(({ record }) => record),
    now,
  );
  const found = listed.flatMap(({ account }, at) => {
    const operation = operations[at];
    if (!operation) return [];
    // Spans may have arrived since the account was stored, and then the records no longer line up with the attempts.
    return pairAttemptsWithRecords(operation, account)
      .filter(([{ outer }, record]) => records.has(record) && record.startedAt === outer.fact.start)
      .map(([attempt, record]) => {
        const own = (attempt[side] ?? (attempt.caller ? undefined : attempt.outer))?.fact;
        const call = side === "receiver" ? attempt.caller?.fact : undefined;
        return { attempt, record, own, call, tenant: operation.dimensions.tenant };
      });
  });
  const spans = await loadSpans(
    ledger.store,
    found.flatMap(({ own, call }) => [own ?? [], call ?? []].flat()),
  );
  const vocabulary = new Vocabulary(ledger.rules.mapping);
  const read = found.map(({ attempt, own, call, tenant }): [Attempt, PropertyValues] => [
    attempt,
    {
      ...readSpanProperties(own && spans.get(own), call && spans.get(call), vocabulary),
      "service.version": own?.shape.version ?? undefined,
      "operation.tenant": tenant ?? undefined,
    },
  ]);
  dropSoleAddresses(read);
  return new Map(found.map(({ record }, at) => [record, read[at]?.[1] as PropertyValues]));
}

/** Returns undefined if the listed attempts are all bad or all good, because nothing can then set them apart. */
export async function listSample(
  store: Store,
  finding: Finding,
  selection: FindingSelection,
  { side, isBad }: Trouble,
): Promise<ListedSample | undefined> {
  const { stringIds, reach } = await findServiceLayers(store, finding, selection, side);
  if (reach === 0) return undefined;
  const { slices, to } = chooseStableSlices(selection, MOST_SLICES);
  const each = Math.ceil(Math.min(LISTED.most, LISTED.wanted / reach) / slices);
  const all = (await listFirstOfSlices(store, { ...selection, to }, { slices, each })).map((listed) => {
    const own = listed.account.attemptRecords.filter(({ layer }) => stringIds.has(layer));
    const attempts = own.map((record) => ({ listed, record }));
    return {
      bad: attempts.filter(({ record }) => isBad(record)),
      good: attempts.filter(({ record }) => !isBad(record)),
    };
  });
  const operations = separateOperations(all);
  if (operations.bad.length === 0 || operations.good.length === 0) return undefined;
  const count = (group: "bad" | "good"): number => sum(all.map((operation) => operation[group].length));
  return { operations, side, badShare: count("bad") / (count("bad") + count("good")) };
}

/** Reads the spans of up to `most` bad operations, and of as many good ones. */
export async function readSample(
  ledger: LedgerContext,
  { operations, side, badShare }: ListedSample,
  most: number,
  now: number,
): Promise<PropertySample> {
  const [bad = [], good = []] = [operations.bad, operations.good].map((group) =>
    takeSpread(group, most).map((attempts) => takeSpread(attempts, ATTEMPTS_PER_OPERATION)),
  );
  const properties = await readProperties(ledger, [...bad, ...good].flat(), side, now);
  const describe = (group: ListedAttempt[][]): PropertyValues[][] =>
    group
      .map((attempts) => attempts.flatMap(({ record }) => properties.get(record) ?? []))
      .filter((attempts) => attempts.length > 0);
  return { operations: { bad: describe(bad), good: describe(good) }, badShare };
}
