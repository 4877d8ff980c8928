import type { Rules } from "../../lib/ledger/rules";
import type { ByteWriter } from "../../lib/spans/bytes";
import type { Dossier } from "../../lib/store/codec/dossier";
import type { KeyIndex } from "../../lib/store/key-index";
import { operationHash } from "../../lib/store/keys";
import type { Sealing } from "../../lib/store/sealing";
import type { Progress, Store } from "../../lib/store/store";
import type { Ledger } from "../clerk/clerk";
import type { ArrivalLog } from "./arrival-log";
import type { ByHash } from "./by-hash";
import type { Feed } from "./feed";
import type { Giants } from "./giants";
import type { Effort } from "./pace";

/** One spell of work by one partition's accountant. */
export interface Turn {
  store: Store;
  partition: number;
  rules: Rules;
  /** Epoch microseconds. */
  now: number;
  ledger: Ledger;
  progress: Progress;
  sealing: Sealing;
  keys: KeyIndex;
  bytes: ByteWriter;
  arrivals: ArrivalLog;
  feed: Feed;
  giants: Giants;
  effort: Effort;
  /** A turn has one time, so once it has found all that expired by then, it need not ask again. */
  mayExpire: boolean;
}

/** The operations to account for again, by key text, each with what is new about it. */
export type Touched = ByHash<Dossier>;

export function touch(touched: Touched, news: Dossier): void {
  const known = touched.offer(operationHash(news.key), news.key.text, news);
  if (!known) return;
  for (const trace of news.traces) known.traces.push(trace);
  known.resolution = news.resolution ?? known.resolution;
  if (news.sealed) known.sealed = news.sealed;
}
