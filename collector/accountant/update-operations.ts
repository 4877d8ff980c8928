import { sum } from "../../lib/collections";
import { accountOf } from "../../lib/ledger/account";
import { assemble, type Share } from "../../lib/ledger/assemble";
import { aliasesOf, type Operation, operationOf } from "../../lib/ledger/operation";
import { MAX_SPANS } from "../../lib/ledger/rules";
import { encodeAccount } from "../../lib/store/codec/account";
import { type Dossier, decodeDossier, encodeDossier } from "../../lib/store/codec/dossier";
import { aliasHash, operationHash, tiebreakOf } from "../../lib/store/keys";
import { isArchived } from "../../lib/store/sealing";
import type { Kept, OperationRow } from "../../lib/store/store";
import { loadTraces } from "../../lib/store/traces";
import { type Entry, removalOf, writeEntry } from "../clerk/entries";
import { setAside } from "./set-aside";
import type { Assembled, Touched, Turn } from "./turn";
import { type Held, putTraces } from "./update-traces";

/** Operations of this many traces are judged at a time, so that what is built for them is gone before the next collection. */
const SLICE = 128;

interface Case {
  dossier: Dossier;
  stored: OperationRow | undefined;
}

async function casesOf({ ledger, keys }: Turn, touched: Touched): Promise<Case[]> {
  const hashes = Array.from(touched.values(), ({ key }) => operationHash(key));
  const cases = new Map<string, Case>();
  for (const stored of await ledger.operations(await keys.find(ledger, hashes))) {
    const { key, traces, resolution } = decodeDossier(stored.dossier);
    const news = touched.get(key.text);
    if (news)
      cases.set(key.text, {
        stored,
        dossier: { key, traces: traces.concat(news.traces), resolution: news.resolution ?? resolution },
      });
  }
  return Array.from(touched, ([text, dossier]) => cases.get(text) ?? { dossier, stored: undefined });
}

async function assembleMissing(turn: Turn, cases: Case[], assembled: Assembled): Promise<void> {
  const missing = new Set<number>();
  for (const { dossier } of cases) for (const trace of dossier.traces) if (!assembled.has(trace)) missing.add(trace);
  if (missing.size === 0) return;
  const needed: Held[] = [];
  for (const [reference, trace] of await loadTraces(turn.store, missing, {
    partition: turn.partition,
    reader: turn.ledger,
  })) {
    assembled.set(reference, assemble(trace).shares);
    turn.reread += trace.facts.length;
    // Only a store of one partition leaves facts in blocks, and there a reference is a row.
    if (trace.leftIn) needed.push({ row: reference, trace: { ...trace, leftIn: 0 } });
  }
  await putTraces(turn, needed);
}

/** Also leaves in the dossier only the traces that still have a share. */
function sharesOf({ progress }: Turn, dossier: Dossier, assembled: Assembled): Share[] {
  const shares: Share[] = [];
  let spans = 0;
  dossier.traces = (dossier.traces.length > 1 ? [...new Set(dossier.traces)] : dossier.traces).filter((reference) => {
    const share = assembled.get(reference)?.get(dossier.key.text);
    if (!share) return false;
    spans += share.members.length;
    if (spans > MAX_SPANS) progress.setAside += share.members.length;
    else shares.push(share);
    return spans <= MAX_SPANS;
  });
  return shares;
}

interface Judged {
  operation: Operation;
  account: Buffer;
}

/** Undefined for a case that is only context, or that had to be set aside. */
async function judge(turn: Turn, cases: Case[], assembled: Assembled): Promise<(Judged | undefined)[]> {
  const { store, rules, now, bytes } = turn;
  const shares = cases.map(({ dossier }) => sharesOf(turn, dossier, assembled));
  const operations: (Operation | undefined)[] = [];
  const failures = new Map<number, unknown>();
  const judged = await store.terms.using(({ termOf }) =>
    cases.map(({ dossier }, at) => {
      try {
        operations[at] ??= operationOf(shares[at] as Share[], dossier.resolution, rules, now);
        const operation = operations[at];
        return operation && { operation, account: encodeAccount(bytes, accountOf(operation, rules.rates, termOf)) };
      } catch (error) {
        bytes.take();
        failures.set(at, error);
        return undefined;
      }
    }),
  );
  for (const [at, error] of failures) {
    const { dossier } = cases[at] as Case;
    const spans = sum((shares[at] as Share[]).map(({ members }) => members.length));
    setAside(turn, spans, `operation ${JSON.stringify(dossier.key.id)}`, error);
    dossier.traces = [];
  }
  return judged;
}

/** What is left of an operation that is in the sealed totals must not count again. Gives the cases that are kept instead. */
async function leaveOutArchived(
  { ledger, sealing, progress }: Turn,
  cases: Case[],
  judged: (Judged | undefined)[],
): Promise<Set<number>> {
  const old = cases.flatMap((each, at) => {
    const startedAt = judged[at]?.operation.startedAt;
    return startedAt !== undefined && isArchived(startedAt, sealing, progress)
      ? { at, hash: tiebreakOf(each.dossier.key) }
      : [];
  });
  if (old.length === 0) return new Set();
  const known = await ledger.keptAmong(old.map(({ hash }) => hash));
  const kept = new Set<number>();
  for (const { at, hash } of old) {
    if (known.has(hash)) kept.add(at);
    else judged[at] = undefined;
  }
  return kept;
}

async function settle(turn: Turn, cases: Case[], assembled: Assembled): Promise<void> {
  const { ledger, progress, bytes } = turn;
  const judged = await judge(turn, cases, assembled);
  const keeping = await leaveOutArchived(turn, cases, judged);
  const kept: Kept[] = [];

  const entries: Entry[] = [];
  const newKeys: [number, number][] = [];
  cases.forEach(({ dossier, stored }, at) => {
    const { operation, account = null } = judged[at] ?? {};
    const before = stored?.account ?? null;
    if (dossier.traces.length === 0 && !dossier.resolution) {
      if (stored) entries.push(removalOf(stored.row, before));
      return;
    }
    const row = stored?.row ?? ++progress.row;
    const tiebreak = tiebreakOf(dossier.key);
    if (keeping.has(at)) kept.push({ hash: tiebreak, row });
    const { scope, id } = dossier.key;
    if (!stored) newKeys.push([operationHash(dossier.key), row]);
    if (!stored && scope !== null) newKeys.push([operationHash({ scope: null, id }), row]);
    for (const alias of (operation && aliasesOf(operation)) ?? []) newKeys.push([aliasHash(alias), row]);
    const expiresAt = operation?.verdict.expiresAt;
    entries.push({ row, before, account, dossier: encodeDossier(bytes, dossier), tiebreak, expiresAt });
  });

  for (const entry of entries) writeEntry(bytes, entry);
  await ledger.enter(bytes.take());
  if (kept.length > 0) await ledger.putKept(kept);
  await turn.keys.file(ledger, progress, newKeys);
}

/** Accounts for each touched operation afresh, and moves the totals by the difference. */
export async function updateOperations(turn: Turn, touched: Touched, assembled: Assembled): Promise<void> {
  const cases = await casesOf(turn, touched);
  await assembleMissing(turn, cases, assembled);
  for (let from = 0, to = 0; from < cases.length; from = to) {
    for (let traces = 0; to < cases.length && traces < SLICE; to++) traces += cases[to]?.dossier.traces.length || 1;
    await settle(turn, cases.slice(from, to), assembled);
  }
}
