import { type Account, accountOf, countedAttempts } from "../ledger/account";
import { assemble } from "../ledger/assemble";
import { type Attempt, earlierAttempt, stated } from "../ledger/attempts";
import { compareText } from "../ledger/fact";
import { type Operation, operationOf } from "../ledger/operation";
import type { Identity } from "../ledger/operation-key";
import type { Reason } from "../ledger/operation-outcome";
import type { AttemptOutcome } from "../ledger/outcomes";
import type { Rules } from "../ledger/rules";
import type { AttemptKind, Effect } from "../ledger/shape";
import { effectOf, workOf } from "../ledger/work";
import { unpackedId } from "../spans/scan";
import { decodeAccount } from "../store/codec/account";
import { type Dossier, decodeDossier } from "../store/codec/dossier";
import { operationHash, rowsWithHash } from "../store/keys";
import type { Store } from "../store/store";
import { loadTraces } from "../store/traces";
import { costOf } from "./counts";
import { itemOf, type OperationItem } from "./operations";
import { millis } from "./selection";

/** An id, and whatever is needed to tell apart operations that share it. Empty text selects those with none. */
export interface Address {
  id: string;
  scope?: string;
  environment?: string;
  identity?: Identity;
}

export interface AttemptItem {
  traceId: string;
  spanId: string;
  name: string;
  from: string | null;
  to: string;
  /** Steps are numbered from 1, in the order in which they began. */
  step: number;
  outcome: AttemptOutcome;
  error: string | null;
  kind: AttemptKind | null;
  effect: Effect | null;
  startedAt: number;
  endedAt: number;
  workMs: number;
  afterDeadlineMs: number;
  cost: number | null;
}

export interface OperationDetail {
  operation: OperationItem & { reason: Reason; deadline: number | null };
  attempts: AttemptItem[];
}

interface Found {
  dossier: Dossier;
  account: Account;
}

async function find({ partitions }: Store, address: Address): Promise<Found[]> {
  const hash = operationHash({ scope: address.scope || null, id: address.id });
  const rows = await Promise.all(
    partitions.map((partition) =>
      partition.read(async (reader) => reader.operations(await rowsWithHash(reader, hash))),
    ),
  );
  const matches = rows.flat().flatMap(({ account, dossier: bytes }) => {
    const dossier = decodeDossier(bytes);
    const fits = (["id", "scope", "environment", "identity"] as const).every(
      (part) => (address[part] ?? dossier.key[part] ?? "") === (dossier.key[part] ?? ""),
    );
    return account && fits ? { dossier, account: decodeAccount(account) } : [];
  });
  // What was not asked for is taken to be absent, if that settles it.
  const prefer = (found: Found[], plain: (key: Dossier["key"]) => boolean): Found[] => {
    const preferred = found.filter(({ dossier }) => plain(dossier.key));
    return preferred.length ? preferred : found;
  };
  const unscoped = prefer(matches, ({ scope }) => scope === null);
  const tagged = prefer(unscoped, ({ identity }) => identity === "explicit");
  return prefer(tagged, ({ environment }) => environment === null).sort((a, b) =>
    compareText(a.dossier.key.text, b.dossier.key.text),
  );
}

function attemptItemsOf({ steps }: Operation, { rates }: Rules): AttemptItem[] {
  const counted = steps.map(countedAttempts).filter((attempts) => attempts.length > 0);
  counted.sort(([a], [b]) => earlierAttempt(a as Attempt, b as Attempt));
  const numbered = counted.flatMap((attempts, at) => attempts.map((attempt) => ({ attempt, step: at + 1 })));
  return numbered
    .sort((a, b) => earlierAttempt(a.attempt, b.attempt))
    .map(({ attempt, step }) => {
      const { fact } = attempt.outer;
      const { work, afterDeadline, cost } = workOf(attempt, rates);
      return {
        traceId: fact.traceId,
        spanId: unpackedId(fact.spanId),
        name: (attempt.receiver?.fact.shape.name.startsWith(fact.shape.name) ? attempt.receiver.fact : fact).shape.name,
        from: attempt.layer.from,
        to: attempt.layer.to,
        step,
        outcome: attempt.outcome,
        error: stated(attempt, ({ shape }) => shape.error) ?? null,
        kind: stated(attempt, ({ shape }) => shape.attemptKind) ?? null,
        effect: effectOf(attempt),
        startedAt: millis(fact.start),
        endedAt: millis(fact.end),
        workMs: millis(work),
        afterDeadlineMs: millis(afterDeadline),
        cost: cost === undefined ? null : costOf(cost),
      };
    });
}

/** The one operation at an address with its attempts; or, when there is not exactly one, all that match. */
export async function operation(
  store: Store,
  rules: Rules,
  address: Address,
  now: number,
): Promise<OperationDetail | { matches: OperationItem[] }> {
  const found = await find(store, address);
  const [only] = found;
  if (!only || found.length > 1) {
    return {
      matches: await store.terms.using(({ textOf }) =>
        found.map(({ dossier, account }) => itemOf(dossier.key, account, textOf, now)),
      ),
    };
  }

  // It is accounted for again here, so that its totals and its attempts come from the same spans.
  const { key, traces, resolution } = only.dossier;
  const shares = [...(await loadTraces(store, traces)).values()].flatMap(
    (facts) => assemble(facts).get(key.text) ?? [],
  );
  const judged = operationOf(shares, resolution, now * 1000);
  if (!judged) return { matches: [] };
  const texts = [""];
  const account = accountOf(judged, rules.rates, (kind, text) =>
    kind === "layer" || kind === "traits" ? 0 : texts.push(text) - 1,
  );
  const item = itemOf(key, account, (term) => texts[term] as string, now);
  return {
    operation: {
      ...item,
      reason: judged.verdict.reason,
      deadline: judged.deadline === undefined ? null : millis(judged.deadline),
    },
    attempts: attemptItemsOf(judged, rules),
  };
}
