import type { Account } from "../../../lib/ledger/account";
import { post } from "../../../lib/ledger/post";
import { addTally, PARTS } from "../../../lib/ledger/tally";
import { Additions, HOUR, MINUTE } from "../../../lib/store/archive";
import { SECOND } from "../../../lib/store/cover";
import { CellChanges, TENANT } from "../../clerk/cell-changes";

/** What these operations add to the sealed totals. */
export function additionsOf(accounts: Account[]): Additions {
  const additions = new Additions();
  const minutes = new Map<number, CellChanges>();
  for (const account of accounts) {
    const { dimensions } = account;
    const tenant = dimensions[TENANT];
    if (tenant) post(account, 1, (time) => additions.tallyOf(HOUR, Math.floor(time / (HOUR * SECOND)), tenant));
    post(account, 1, (time) => {
      const minute = Math.floor(time / (MINUTE * SECOND));
      const changes = minutes.get(minute) ?? (minutes.set(minute, new CellChanges()).get(minute) as CellChanges);
      for (const term of dimensions) changes.terms.add(term);
      changes.terms.add(0);
      return changes.shared(dimensions);
    });
  }
  for (const [minute, changes] of minutes)
    for (const [term, tally] of changes.byTerm()) addTally(additions.tallyOf(MINUTE, minute, term), tally, PARTS);
  return additions.widen();
}
