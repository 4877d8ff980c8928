import type { ByteWriter } from "../../spans/bytes";
import type { KeyIndex } from "../id-index/key-index";
import type { Progress } from "../partition";
import type { Store } from "../store";
import type { TableTransaction } from "./table-transaction";

/** What the parts of one transaction share. */
export interface TransactionContext {
  store: Store;
  /** The index of the partition that is being written. */
  partition: number;
  tables: TableTransaction;
  progress: Progress;
  keys: KeyIndex;
  /** The buffer in which rows are encoded. It is empty between calls, except while operations are staged. */
  bytes: ByteWriter;
}
