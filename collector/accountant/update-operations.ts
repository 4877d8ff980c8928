import { sum } from "../../lib/collections";
import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import { MAX_SPANS } from "../../lib/ledger/rules/counting-rules";
import { append, EMPTY_LIST } from "../../lib/ledger/small-collections";
import { readOperationRecords, writeOperation } from "../../lib/store/codec/operation";
import type { OperationRecord } from "../../lib/store/codec/operation-record";
import { openRow } from "../../lib/store/codec/rows";
import { aliasHash, operationHash, tiebreakHash } from "../../lib/store/id-index/hashes";
import type { Kept } from "../../lib/store/sealing/kept";
import type { AssembledTraces } from "./assembled";
import { type CountedOperation, countOperations } from "./count-operations";
import { type Cycle, type Touched, touch } from "./cycle";
import { assembleMissing, storeFactsFromBlocks } from "./reassemble";
import { correctForSealedPeriods } from "./sealed-operations";
import { setAside } from "./set-aside";

/** Operations of this many traces are judged at a time, so that what is built for them is gone before the next collection. */
const SLICE = 512;

/** One operation, on its way through a pass. */
interface OperationUpdate {
  record: OperationRecord;
  hash: number;
  /** 0 if it is new. */
  row: number;
}

async function casesOf({ ledger, keys }: Cycle, touched: Touched): Promise<OperationUpdate[]> {
  const cases = touched.values.map(
    (record, at): OperationUpdate => ({ record, hash: touched.hashes[at] as number, row: 0 }),
  );
  const rows = await keys.find(touched.hashes);
  if (rows.length === 0) return cases;
  const known = new Map<OperationRecord, number>();
  for (const { row, record } of readOperationRecords(await ledger.operations(rows))) {
    const news = touched.get(operationHash(record.key), record.key.text);
    if (!news) continue;
    known.set(news, row);
    news.traces = record.traces.concat(news.traces);
    news.resolution ??= record.resolution;
    if (record.sealed) news.sealed = record.sealed;
  }
  if (known.size > 0) for (const each of cases) each.row = known.get(each.record) ?? 0;
  return cases;
}

/** Also leaves in the dossier only the traces that still have a share. */
function sharesOf(
  { progress, largeGroups }: Cycle,
  { record, hash }: OperationUpdate,
  assembled: AssembledTraces,
): TraceShare[] {
  let shares: TraceShare[] = EMPTY_LIST;
  let spans = 0;
  const traces = record.traces.length > 1 ? [...new Set(record.traces)] : record.traces;
  for (const reference of traces) {
    const share = assembled.get(reference)?.shareOf(record.key);
    if (!share) continue;
    spans += share.members.length;
    if (spans > MAX_SPANS) progress.setAside += share.members.length;
    else {
      traces[shares.length] = reference;
      shares = append(shares, share);
    }
  }
  largeGroups.met(hash, record.key.text, spans);
  record.traces = shares.length < traces.length ? traces.slice(0, shares.length) : traces;
  return shares;
}

function giveUpOn(cycle: Cycle, each: OperationUpdate, assembled: AssembledTraces, error: unknown): void {
  const { record } = each;
  const spans = sum(sharesOf(cycle, each, assembled).map(({ members }) => members.length));
  setAside(cycle, spans, `operation ${JSON.stringify(record.key.id)}`, error);
  record.traces = [];
}

/** Writes what becomes of a case's row, and notes its keys. */
function write({ progress, bytes, keys }: Cycle, each: OperationUpdate, judged: CountedOperation | undefined): void {
  const { record } = each;
  if (record.traces.length === 0 && !record.resolution && !judged) {
    if (each.row) bytes.close(openRow(bytes, each.row));
    return;
  }
  const row = each.row || ++progress.row;
  writeOperation(bytes, row, record, judged?.account, judged?.expiresAt);
  const { scope, id } = record.key;
  if (!each.row) keys.add(each.hash, row);
  if (!each.row && scope !== null) keys.add(operationHash({ scope: null, id }), row);
  if (judged?.aliases) for (const alias of judged.aliases) keys.add(aliasHash(alias), row);
  each.row = row;
}

async function settle(cycle: Cycle, cases: OperationUpdate[], assembled: AssembledTraces): Promise<void> {
  const { ledger, progress, bytes } = cycle;
  const shares = cases.map((each) => sharesOf(cycle, each, assembled));
  const { judged, failures } = await countOperations(cycle, cases, shares);
  for (const [at, error] of failures) giveUpOn(cycle, cases[at] as OperationUpdate, assembled, error);
  const keeping = await correctForSealedPeriods(cycle, cases, shares, judged);
  cases.forEach((each, at) => {
    const { length } = bytes;
    try {
      write(cycle, each, judged[at]);
    } catch (error) {
      bytes.length = length;
      giveUpOn(cycle, each, assembled, error);
      keeping.delete(at);
      write(cycle, each, undefined);
    }
  });
  await ledger.enter(bytes.take());
  const kept = Array.from(keeping, ([at, operation]): Kept => {
    const { record, row } = cases[at] as OperationUpdate;
    return { hash: tiebreakHash(record.key), row, operation };
  });
  if (kept.length > 0) await ledger.putKept(kept);
  await cycle.keys.file(ledger, progress);
}

function* slicesOf(cases: OperationUpdate[]): Iterable<OperationUpdate[]> {
  for (let from = 0, to = 0; from < cases.length; from = to) {
    for (let traces = 0; to < cases.length && traces < SLICE; to++) traces += cases[to]?.record.traces.length || 1;
    yield cases.slice(from, to);
  }
}

/** Accounts for each touched operation afresh, and moves the totals by the difference. With `later`, only for new ones: it takes the rest. */
export async function updateOperations(
  cycle: Cycle,
  touched: Touched,
  assembled: AssembledTraces,
  later?: Touched,
): Promise<void> {
  const all = await casesOf(cycle, touched);
  const cases = later ? all.filter(({ row }) => !row) : all;
  if (later) for (const { row, record } of all) if (row) touch(later, record);
  const missing = new Set<number>();
  const [ready, waiting]: [OperationUpdate[], OperationUpdate[]] = [[], []];
  for (const each of cases) {
    let isReady = true;
    for (const trace of each.record.traces) {
      if (assembled.get(trace)) continue;
      missing.add(trace);
      isReady = false;
    }
    (isReady ? ready : waiting).push(each);
  }
  for (const slice of slicesOf(ready)) await settle(cycle, slice, assembled);
  if (missing.size > SLICE) await storeFactsFromBlocks(cycle, [...missing]);
  for (const slice of slicesOf(waiting)) {
    await assembleMissing(
      cycle,
      slice.flatMap(({ record }) => record.traces),
      assembled,
    );
    await settle(cycle, slice, assembled);
    if (missing.size > 4 * SLICE) assembled.forgetSmall();
  }
}
