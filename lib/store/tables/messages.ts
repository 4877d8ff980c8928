import { decodeOperationRecords, writeOperationRecord } from "../codec/operation-record";
import type { MessageTransaction } from "../partition-transaction";
import type { DeferredWork, OperationRecord, PartitionMessage } from "../stored";
import type { TransactionContext } from "./context";
import type { MessageRow } from "./tables";

const MESSAGES_TOGETHER = 256;

export class Messages implements MessageTransaction {
  constructor(private readonly context: TransactionContext) {}

  send(messages: Map<number, PartitionMessage>): Promise<void> {
    return this.context.tables.putMessages(
      Array.from(messages, ([recipient, { changes, linkMessages }]) => this.#encode(recipient, changes, linkMessages)),
    );
  }

  discard(recipient: number, upTo: number): Promise<void> {
    return this.context.tables.dropMessages(recipient, upTo);
  }

  async saveDeferred({ changes, pieces }: DeferredWork): Promise<number> {
    const message = this.#encode(this.context.partition, changes, pieces);
    await this.context.tables.putMessages([message]);
    return message.row;
  }

  async loadDeferred(): Promise<DeferredWork> {
    const { tables, partition, progress } = this.context;
    const deferred: DeferredWork = { changes: [], pieces: [] };
    for (let after = progress.heard[partition] as number, more = true; more; ) {
      const messages = await tables.readMessages(partition, after, MESSAGES_TOGETHER);
      for (const { row, records, json } of messages) {
        deferred.changes.push(...decodeOperationRecords(records));
        deferred.pieces.push(...JSON.parse(json));
        after = row;
      }
      more = messages.length === MESSAGES_TOGETHER;
    }
    return deferred;
  }

  discardDeferred(firstNeeded: number): Promise<void> {
    const { partition, progress } = this.context;
    const upTo = Math.min(firstNeeded - 1, progress.sent[partition] as number);
    progress.heard[partition] = upTo;
    return this.discard(partition, upTo);
  }

  /** Also gives the message its id, and records the id as the last one sent to the recipient. */
  #encode(recipient: number, changes: OperationRecord[], payload: unknown[]): MessageRow {
    const { progress, bytes } = this.context;
    for (const change of changes) writeOperationRecord(bytes, change);
    progress.sent[recipient] = ++progress.row;
    return { row: progress.row, partition: recipient, records: bytes.take(), json: JSON.stringify(payload) };
  }
}
