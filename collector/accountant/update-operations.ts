import { sum } from "../../lib/collections";
import type { Share } from "../../lib/ledger/assemble";
import { NONE, plus } from "../../lib/ledger/few";
import { MAX_SPANS } from "../../lib/ledger/rules";
import type { Dossier } from "../../lib/store/codec/dossier";
import { dossiersIn, writeOperation } from "../../lib/store/codec/operation";
import { openRow } from "../../lib/store/codec/rows";
import type { Kept } from "../../lib/store/kept";
import { aliasHash, operationHash, tiebreakOf } from "../../lib/store/keys";
import type { Assembled } from "./assembled";
import { type Judged, judge } from "./judge";
import { assembleMissing, bringOutOfBlocks } from "./reassemble";
import { judgeSealed } from "./sealed-operations";
import { setAside } from "./set-aside";
import { type Touched, type Turn, touch } from "./turn";

/** Operations of this many traces are judged at a time, so that what is built for them is gone before the next collection. */
const SLICE = 512;

/** One operation, on its way through a pass. */
interface Case {
  dossier: Dossier;
  hash: number;
  /** 0 if it is new. */
  row: number;
}

async function casesOf({ ledger, keys }: Turn, touched: Touched): Promise<Case[]> {
  const cases = touched.values.map((dossier, at): Case => ({ dossier, hash: touched.hashes[at] as number, row: 0 }));
  const rows = await keys.find(touched.hashes);
  if (rows.length === 0) return cases;
  const known = new Map<Dossier, number>();
  for (const { row, dossier } of dossiersIn(await ledger.operations(rows))) {
    const news = touched.get(operationHash(dossier.key), dossier.key.text);
    if (!news) continue;
    known.set(news, row);
    news.traces = dossier.traces.concat(news.traces);
    news.resolution ??= dossier.resolution;
    if (dossier.sealed) news.sealed = dossier.sealed;
  }
  if (known.size > 0) for (const each of cases) each.row = known.get(each.dossier) ?? 0;
  return cases;
}

/** Also leaves in the dossier only the traces that still have a share. */
function sharesOf({ progress, giants }: Turn, { dossier, hash }: Case, assembled: Assembled): Share[] {
  let shares: Share[] = NONE;
  let spans = 0;
  const traces = dossier.traces.length > 1 ? [...new Set(dossier.traces)] : dossier.traces;
  for (const reference of traces) {
    const share = assembled.get(reference)?.shareOf(dossier.key);
    if (!share) continue;
    spans += share.members.length;
    if (spans > MAX_SPANS) progress.setAside += share.members.length;
    else {
      traces[shares.length] = reference;
      shares = plus(shares, share);
    }
  }
  giants.met(hash, dossier.key.text, spans);
  dossier.traces = shares.length < traces.length ? traces.slice(0, shares.length) : traces;
  return shares;
}

function giveUpOn(turn: Turn, each: Case, assembled: Assembled, error: unknown): void {
  const { dossier } = each;
  const spans = sum(sharesOf(turn, each, assembled).map(({ members }) => members.length));
  setAside(turn, spans, `operation ${JSON.stringify(dossier.key.id)}`, error);
  dossier.traces = [];
}

/** Writes what becomes of a case's row, and notes its keys. */
function write({ progress, bytes, keys }: Turn, each: Case, judged: Judged | undefined): void {
  const { dossier } = each;
  if (dossier.traces.length === 0 && !dossier.resolution && !judged) {
    if (each.row) bytes.close(openRow(bytes, each.row));
    return;
  }
  const row = each.row || ++progress.row;
  writeOperation(bytes, row, dossier, judged?.account, judged?.expiresAt);
  const { scope, id } = dossier.key;
  if (!each.row) keys.add(each.hash, row);
  if (!each.row && scope !== null) keys.add(operationHash({ scope: null, id }), row);
  if (judged?.aliases) for (const alias of judged.aliases) keys.add(aliasHash(alias), row);
  each.row = row;
}

async function settle(turn: Turn, cases: Case[], assembled: Assembled): Promise<void> {
  const { ledger, progress, bytes } = turn;
  const shares = cases.map((each) => sharesOf(turn, each, assembled));
  const { judged, failures } = await judge(turn, cases, shares);
  for (const [at, error] of failures) giveUpOn(turn, cases[at] as Case, assembled, error);
  const keeping = await judgeSealed(turn, cases, shares, judged);
  cases.forEach((each, at) => {
    const { length } = bytes;
    try {
      write(turn, each, judged[at]);
    } catch (error) {
      bytes.length = length;
      giveUpOn(turn, each, assembled, error);
      keeping.delete(at);
      write(turn, each, undefined);
    }
  });
  await ledger.enter(bytes.take());
  const kept = Array.from(keeping, ([at, operation]): Kept => {
    const { dossier, row } = cases[at] as Case;
    return { hash: tiebreakOf(dossier.key), row, operation };
  });
  if (kept.length > 0) await ledger.putKept(kept);
  await turn.keys.file(ledger, progress);
}

function* slicesOf(cases: Case[]): Iterable<Case[]> {
  for (let from = 0, to = 0; from < cases.length; from = to) {
    for (let traces = 0; to < cases.length && traces < SLICE; to++) traces += cases[to]?.dossier.traces.length || 1;
    yield cases.slice(from, to);
  }
}

/** Accounts for each touched operation afresh, and moves the totals by the difference. With `later`, only for new ones: it takes the rest. */
export async function updateOperations(
  turn: Turn,
  touched: Touched,
  assembled: Assembled,
  later?: Touched,
): Promise<void> {
  const all = await casesOf(turn, touched);
  const cases = later ? all.filter(({ row }) => !row) : all;
  if (later) for (const { row, dossier } of all) if (row) touch(later, dossier);
  const missing = new Set<number>();
  const [ready, waiting]: [Case[], Case[]] = [[], []];
  for (const each of cases) {
    let isReady = true;
    for (const trace of each.dossier.traces) {
      if (assembled.get(trace)) continue;
      missing.add(trace);
      isReady = false;
    }
    (isReady ? ready : waiting).push(each);
  }
  for (const slice of slicesOf(ready)) await settle(turn, slice, assembled);
  if (missing.size > SLICE) await bringOutOfBlocks(turn, [...missing]);
  for (const slice of slicesOf(waiting)) {
    await assembleMissing(
      turn,
      slice.flatMap(({ dossier }) => dossier.traces),
      assembled,
    );
    await settle(turn, slice, assembled);
    if (missing.size > 4 * SLICE) assembled.forgetSmall();
  }
}
