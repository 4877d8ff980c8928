import { type Account, accountOf } from "../../lib/ledger/account";
import type { Share } from "../../lib/ledger/assemble";
import { aliasesOf, operationOf } from "../../lib/ledger/operation";
import type { Dossier } from "../../lib/store/codec/dossier";
import type { Turn } from "./turn";

/** What an operation comes to, if it is counted. */
export interface Judged {
  account: Account;
  expiresAt: number | undefined;
  aliases: Set<string> | undefined;
}

/** Applies the counting rules to each operation's shares. One that is only context, or that is in `failures`, is undefined. */
export async function judge(
  { store, rules, now }: Turn,
  operations: { dossier: Dossier }[],
  shares: Share[][],
): Promise<{ judged: (Judged | undefined)[]; failures: Map<number, unknown> }> {
  const failures = new Map<number, unknown>();
  const judged = await store.terms.using(({ termOf }) =>
    operations.map(({ dossier }, at) => {
      try {
        const operation = operationOf(shares[at] as Share[], dossier.resolution, rules, now);
        if (!operation) return undefined;
        const account = accountOf(operation, rules.rates, termOf);
        return { account, expiresAt: operation.verdict.expiresAt, aliases: aliasesOf(operation) };
      } catch (error) {
        failures.set(at, error);
        return undefined;
      }
    }),
  );
  return { judged, failures };
}
