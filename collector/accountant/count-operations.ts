import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import { type Account, buildAccount } from "../../lib/ledger/measures/account";
import { buildOperation, collectAliases } from "../../lib/ledger/rules/operation";
import type { OperationRecord } from "../../lib/store/codec/operation-record";
import type { Cycle } from "./cycle";

/** What an operation comes to, if it is counted. */
export interface CountedOperation {
  account: Account;
  expiresAt: number | undefined;
  aliases: Set<string> | undefined;
}

/** Applies the counting rules to each operation's shares. One that is only context, or that is in `failures`, is undefined. */
export async function countOperations(
  { store, rules, now }: Cycle,
  operations: { record: OperationRecord }[],
  shares: TraceShare[][],
): Promise<{ judged: (CountedOperation | undefined)[]; failures: Map<number, unknown> }> {
  const failures = new Map<number, unknown>();
  const judged = await store.strings.using(({ internString }) =>
    operations.map(({ record }, at) => {
      try {
        const operation = buildOperation(shares[at] as TraceShare[], record.resolution, rules, now);
        if (!operation) return undefined;
        const account = buildAccount(operation, rules.rates, internString);
        return { account, expiresAt: operation.verdict.expiresAt, aliases: collectAliases(operation) };
      } catch (error) {
        failures.set(at, error);
        return undefined;
      }
    }),
  );
  return { judged, failures };
}
