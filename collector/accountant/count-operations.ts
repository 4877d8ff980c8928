import type { TraceShare } from "../../lib/ledger/assembly/assemble";
import { buildAccount } from "../../lib/ledger/measures/account";
import { buildOperation, collectAliases } from "../../lib/ledger/rules/operation";
import type { CountedOperation, OperationRecord } from "../../lib/store/stored";
import type { Cycle } from "./cycle";

/**
 * Applies the counting rules to each operation's shares. The result is undefined for an operation whose spans are only
 * context, and for one that is in `failures`. `failures` maps the index of an operation to its error.
 */
export async function countOperations(
  { store, rules, now }: Cycle,
  operations: { record: OperationRecord }[],
  shares: TraceShare[][],
): Promise<{ counted: (CountedOperation | undefined)[]; failures: Map<number, unknown> }> {
  const failures = new Map<number, unknown>();
  const counted = await store.strings.using(({ internString }) =>
    operations.map(({ record }, at) => {
      try {
        const operation = buildOperation(shares[at] as TraceShare[], record.resolution, rules, now);
        if (!operation) return undefined;
        const account = buildAccount(operation, rules.rates, internString);
        return { account, expiresAt: operation.decision.expiresAt, aliases: collectAliases(operation) };
      } catch (error) {
        failures.set(at, error);
        return undefined;
      }
    }),
  );
  return { counted, failures };
}
