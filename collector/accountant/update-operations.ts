import { sum } from "../../lib/collections";
import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import { MAX_SPANS } from "../../lib/ledger/rules/counting-rules";
import { append, EMPTY_LIST } from "../../lib/ledger/small-collections";
import { operationHash, tiebreakHash } from "../../lib/store/hashes";
import type { Kept } from "../../lib/store/sealing/kept";
import type { CountedOperation, OperationRecord } from "../../lib/store/stored";
import { assembleMissing } from "./assemble-missing";
import type { AssembledTraces } from "./assembled-traces";
import { addChange, type ChangedOperations } from "./changed-operations";
import { countOperations } from "./count-operations";
import type { Cycle } from "./cycle";
import { correctForSealedPeriods } from "./sealed-operations";
import { setAside } from "./set-aside";

/**
 * Operations are counted in slices of about this many traces. The objects that are built for a slice are then
 * unreachable before the next garbage collection.
 */
const TRACES_PER_SLICE = 512;

/** One operation, on its way through a pass. */
interface OperationUpdate {
  record: OperationRecord;
  hash: number;
  /** This is 0 for a new operation. */
  row: number;
}

/** Merges each change with the stored record of its operation, if there is one. */
async function mergeWithStored({ ledger }: Cycle, changed: ChangedOperations): Promise<OperationUpdate[]> {
  const updates = changed.values.map(
    (record, at): OperationUpdate => ({ record, hash: changed.hashes[at] as number, row: 0 }),
  );
  const stored = await ledger.operations.find(changed.hashes);
  if (stored.length === 0) return updates;
  const known = new Map<OperationRecord, number>();
  for (const { row, record } of stored) {
    const change = changed.get(operationHash(record.key), record.key.text);
    if (!change) continue;
    known.set(change, row);
    change.traces = record.traces.concat(change.traces);
    change.resolution ??= record.resolution;
    if (record.sealed) change.sealed = record.sealed;
  }
  if (known.size > 0) for (const update of updates) update.row = known.get(update.record) ?? 0;
  return updates;
}

/** Returns the operation's shares. It also removes from the record the traces that no longer have a share. */
function collectShares(
  { progress, largeGroups }: Cycle,
  { record, hash }: OperationUpdate,
  assembled: AssembledTraces,
): TraceShare[] {
  let shares: TraceShare[] = EMPTY_LIST;
  let spans = 0;
  const traces = record.traces.length > 1 ? [...new Set(record.traces)] : record.traces;
  for (const reference of traces) {
    const share = assembled.get(reference)?.findShare(record.key);
    if (!share) continue;
    spans += share.members.length;
    if (spans > MAX_SPANS) progress.setAside += share.members.length;
    else {
      traces[shares.length] = reference;
      shares = append(shares, share);
    }
  }
  largeGroups.noteAccounted(hash, record.key.text, spans);
  record.traces = shares.length < traces.length ? traces.slice(0, shares.length) : traces;
  return shares;
}

function giveUpOn(cycle: Cycle, update: OperationUpdate, assembled: AssembledTraces, error: unknown): void {
  const { record } = update;
  const spans = sum(collectShares(cycle, update, assembled).map(({ members }) => members.length));
  setAside(cycle, spans, `operation ${JSON.stringify(record.key.id)}`, error);
  record.traces = [];
}

/** Stages the operation, or its removal if nothing is left of it. */
function stage({ ledger }: Cycle, update: OperationUpdate, counted: CountedOperation | undefined): void {
  const { row, hash, record } = update;
  if (record.traces.length > 0 || record.resolution || counted)
    update.row = ledger.operations.stage(row, hash, record, counted);
  else if (row) ledger.operations.stageRemoval(row);
}

async function countAndSave(cycle: Cycle, updates: OperationUpdate[], assembled: AssembledTraces): Promise<void> {
  const { ledger } = cycle;
  const shares = updates.map((update) => collectShares(cycle, update, assembled));
  const { counted, failures } = await countOperations(cycle, updates, shares);
  for (const [at, error] of failures) giveUpOn(cycle, updates[at] as OperationUpdate, assembled, error);
  const keptUpdates = await correctForSealedPeriods(cycle, updates, shares, counted);
  updates.forEach((update, at) => {
    try {
      stage(cycle, update, counted[at]);
    } catch (error) {
      giveUpOn(cycle, update, assembled, error);
      keptUpdates.delete(at);
      stage(cycle, update, undefined);
    }
  });
  await ledger.operations.saveStaged();
  const kept = Array.from(keptUpdates, ([at, operation]): Kept => {
    const { record, row } = updates[at] as OperationUpdate;
    return { hash: tiebreakHash(record.key), row, operation };
  });
  if (kept.length > 0) await ledger.kept.save(kept);
}

function* splitIntoSlices(updates: OperationUpdate[]): Iterable<OperationUpdate[]> {
  for (let from = 0, to = 0; from < updates.length; from = to) {
    for (let traces = 0; to < updates.length && traces < TRACES_PER_SLICE; to++)
      traces += updates[to]?.record.traces.length || 1;
    yield updates.slice(from, to);
  }
}

/**
 * Counts each changed operation again, and saves it, which moves the totals by the difference. If `later` is given,
 * only new operations are counted, and the others are added to `later`.
 */
export async function updateOperations(
  cycle: Cycle,
  changed: ChangedOperations,
  assembled: AssembledTraces,
  later?: ChangedOperations,
): Promise<void> {
  const all = await mergeWithStored(cycle, changed);
  const updates = later ? all.filter(({ row }) => !row) : all;
  if (later) for (const { row, record } of all) if (row) addChange(later, record);
  const missing = new Set<number>();
  const [ready, waiting]: [OperationUpdate[], OperationUpdate[]] = [[], []];
  for (const update of updates) {
    let isReady = true;
    for (const trace of update.record.traces) {
      if (assembled.get(trace)) continue;
      missing.add(trace);
      isReady = false;
    }
    (isReady ? ready : waiting).push(update);
  }
  for (const slice of splitIntoSlices(ready)) await countAndSave(cycle, slice, assembled);
  if (missing.size > TRACES_PER_SLICE) await cycle.ledger.traces.preload([...missing]);
  for (const slice of splitIntoSlices(waiting)) {
    await assembleMissing(
      cycle,
      slice.flatMap(({ record }) => record.traces),
      assembled,
    );
    await countAndSave(cycle, slice, assembled);
    if (missing.size > 4 * TRACES_PER_SLICE) assembled.forgetSmall();
  }
}
