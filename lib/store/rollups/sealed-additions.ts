import type { Account } from "../../ledger/measures/account";
import { aggregate } from "../../ledger/measures/aggregate";
import { addAggregates, PARTS } from "../../ledger/measures/aggregates";
import { HOUR, MINUTE, SECOND } from "../time-units";
import { RollupChanges, SEPARATE } from "./changes";
import { SealedAdditions } from "./sealed-totals";

/** Returns what these accounts add to the sealed totals. */
export function collectSealedAdditions(accounts: Account[]): SealedAdditions {
  const additions = new SealedAdditions();
  const minutes = new Map<number, RollupChanges>();
  for (const account of accounts) {
    const { dimensions } = account;
    for (const at of SEPARATE) {
      const value = dimensions[at];
      if (value)
        aggregate(account, 1, (time) => additions.aggregatesAt(HOUR, Math.floor(time / (HOUR * SECOND)), value));
    }
    aggregate(account, 1, (time) => {
      const minute = Math.floor(time / (MINUTE * SECOND));
      const changes = minutes.get(minute) ?? (minutes.set(minute, new RollupChanges()).get(minute) as RollupChanges);
      for (const stringId of dimensions) changes.stringIds.add(stringId);
      changes.stringIds.add(0);
      return changes.getShared(dimensions);
    });
  }
  for (const [minute, changes] of minutes)
    for (const [stringId, aggregates] of changes.sumByStringId())
      addAggregates(additions.aggregatesAt(MINUTE, minute, stringId), aggregates, PARTS);
  return additions.widen();
}
