import type { Rules } from "../../lib/ledger/rules/counting-rules";
import type { Progress } from "../../lib/store/partition";
import type { PartitionTransaction } from "../../lib/store/partition-transaction";
import type { Sealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import type { ArrivalLog } from "./arrival-log";
import type { LargeGroups } from "./large-groups";
import type { PassEffort } from "./pass-pacing";

/** The context of one cycle: one transaction of one partition's accountant, which is made of passes. */
export interface Cycle {
  store: Store;
  partition: number;
  rules: Rules;
  /** The time of the whole cycle, in epoch microseconds. */
  now: number;
  ledger: PartitionTransaction;
  /** The same object as `ledger.progress`. */
  progress: Progress;
  sealing: Sealing;
  arrivals: ArrivalLog;
  largeGroups: LargeGroups;
  effort: PassEffort;
  /** Becomes false once the cycle has found every operation that expired by `now`, so that it need not ask again. */
  mayExpire: boolean;
}
