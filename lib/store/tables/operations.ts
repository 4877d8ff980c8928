import { readCountedOperations, readOperationRecords, writeOperation } from "../codec/operation";
import { encodeRemovals, openRow } from "../codec/rows";
import { aliasHash, operationHash } from "../hashes";
import type { OperationTransaction } from "../partition-transaction";
import type { Range } from "../ranges";
import type { AccountedOperation, CountedOperation, OperationRecord, StoredOperation } from "../stored";
import type { TransactionContext } from "./context";

export class Operations implements OperationTransaction {
  constructor(private readonly context: TransactionContext) {}

  async find(hashes: number[]): Promise<StoredOperation[]> {
    return this.#readRecords(await this.context.keys.find(hashes));
  }

  async readCounted(rows: number[]): Promise<AccountedOperation[]> {
    return readCountedOperations(await this.context.tables.readOperations(rows));
  }

  async listExpired(now: number, limit: number): Promise<StoredOperation[]> {
    return this.#readRecords(await this.context.tables.listExpiredRows(now, limit));
  }

  async listUncounted(
    after: number,
    limit: number,
  ): Promise<{ operations: StoredOperation[]; last: number | undefined }> {
    const rows = await this.context.tables.listUncountedRows(after, limit);
    return { operations: await this.#readRecords(rows), last: rows.at(-1) };
  }

  listOldest(range: Range, limit: number): Promise<{ row: number; startedAt: number }[]> {
    return this.context.tables.listOldest(range, limit);
  }

  stage(storedRow: number, hash: number, record: OperationRecord, counted: CountedOperation | undefined): number {
    const { progress, bytes, keys } = this.context;
    const row = storedRow || ++progress.row;
    const { length } = bytes;
    try {
      writeOperation(bytes, row, record, counted?.account, counted?.expiresAt);
    } catch (error) {
      bytes.length = length;
      throw error;
    }
    if (!storedRow) {
      const { scope, id } = record.key;
      keys.add(hash, row);
      // The second key lets the operation be found by its id alone.
      if (scope !== null) keys.add(operationHash({ scope: null, id }), row);
    }
    if (counted?.aliases) for (const alias of counted.aliases) keys.add(aliasHash(alias), row);
    return row;
  }

  stageRemoval(row: number): void {
    const { bytes } = this.context;
    bytes.close(openRow(bytes, row));
  }

  async saveStaged(): Promise<void> {
    const { tables, progress, keys, bytes } = this.context;
    await tables.saveOperations(bytes.take());
    await keys.closeFullEpochs(tables, progress);
  }

  remove(rows: number[]): Promise<void> {
    return this.context.tables.saveOperations(encodeRemovals(this.context.bytes, rows));
  }

  async #readRecords(rows: number[]): Promise<StoredOperation[]> {
    return rows.length > 0 ? readOperationRecords(await this.context.tables.readOperations(rows)) : [];
  }
}
