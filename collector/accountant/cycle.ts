import type { Rules } from "../../lib/ledger/rules/counting-rules";
import type { ByteWriter } from "../../lib/spans/bytes";
import type { OperationRecord } from "../../lib/store/codec/operation-record";
import { operationHash } from "../../lib/store/id-index/hashes";
import type { KeyIndex } from "../../lib/store/id-index/key-index";
import type { Progress } from "../../lib/store/partition";
import type { Sealing } from "../../lib/store/sealing/state";
import type { Store } from "../../lib/store/store";
import type { LedgerTransaction } from "../writer/ledger-writer";
import type { ArrivalLog } from "./arrival-log";
import type { BlockFeed } from "./block-feed";
import type { HashedMap } from "./hashed-map";
import type { LargeGroups } from "./large-groups";
import type { PassEffort } from "./pace";

/** One spell of work by one partition's accountant. */
export interface Cycle {
  store: Store;
  partition: number;
  rules: Rules;
  /** Epoch microseconds. */
  now: number;
  ledger: LedgerTransaction;
  progress: Progress;
  sealing: Sealing;
  keys: KeyIndex;
  bytes: ByteWriter;
  arrivals: ArrivalLog;
  feed: BlockFeed;
  largeGroups: LargeGroups;
  effort: PassEffort;
  /** A turn has one time, so once it has found all that expired by then, it need not ask again. */
  mayExpire: boolean;
}

/** The operations to account for again, by key text, each with what is new about it. */
export type Touched = HashedMap<OperationRecord>;

export function touch(touched: Touched, news: OperationRecord): void {
  const known = touched.offer(operationHash(news.key), news.key.text, news);
  if (!known) return;
  for (const trace of news.traces) known.traces.push(trace);
  known.resolution = news.resolution ?? known.resolution;
  if (news.sealed) known.sealed = news.sealed;
}
