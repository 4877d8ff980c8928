// Reads the kept operations of a ledger of formats 5 to 7. Such a ledger listed only their rows, so their accounts
// and their traces are read from its other tables. The same serves for operations that a ledger had yet to archive.
import type { Account } from "../../ledger/measures/account";
import { ByteReader } from "../../spans/bytes";
import { blankAccount, readAccount } from "../codec/account";
import { readCountedOperations } from "../codec/operation";
import { type OperationRecord, readOperationRecord } from "../codec/operation-record";
import { mapRows } from "../codec/rows";
import { tiebreakHash, traceReference } from "../id-index/hashes";
import type { Kept, KeptOperation } from "../sealing/kept";
import type { SqlReading } from "./database";
import { SqlPartitionReader } from "./partition-reader";
import { readRows } from "./row-groups";

const ROWS_TOGETHER = 4096;

interface EarlierOperation {
  record: OperationRecord;
  account: Account;
  expiresAt: number | undefined;
}

/** A ledger is never migrated, and does not state its format. PostgreSQL adds one column to each table. */
async function hasMoreColumns(ledger: SqlReading, table: string, columns: number): Promise<boolean> {
  const [row = []] = await ledger.all(`SELECT * FROM ${table} LIMIT 1`);
  return row.length > columns + 1;
}

export const storesKeptAccounts = (ledger: SqlReading): Promise<boolean> => hasMoreColumns(ledger, "Kept", 2);

async function operationsAt(
  ledger: SqlReading,
  rows: number[],
  isFormat5: boolean,
): Promise<Map<number, EarlierOperation>> {
  if (!isFormat5)
    return new Map(readCountedOperations(await readRows(ledger, "Operation", rows)).map((each) => [each.row, each]));
  const stored = await ledger.all<[number, Buffer, Buffer, number | null]>(
    "SELECT row, dossier, account, expiresAt FROM Operation WHERE account IS NOT NULL AND row IN ?",
    [rows],
  );
  return new Map(
    stored.map(([row, record, account, expiresAt]) => [
      row,
      {
        record: readOperationRecord(new ByteReader(record)),
        account: readAccount(new ByteReader(account), blankAccount()),
        expiresAt: expiresAt ?? undefined,
      },
    ]),
  );
}

async function traceIdsAt(
  ledgers: SqlReading[],
  references: number[],
  isFormat5: boolean,
): Promise<Map<number, string>> {
  const ids = new Map<number, string>();
  const { length } = ledgers;
  for (const [index, ledger] of ledgers.entries()) {
    const rows = references.flatMap((reference) =>
      reference % length === index ? Math.floor(reference / length) : [],
    );
    if (rows.length === 0) continue;
    const note = (row: number, reader: ByteReader): unknown =>
      ids.set(traceReference(row, index, length), reader.text("hex"));
    if (!isFormat5) mapRows(await readRows(ledger, "Trace", rows), (reader) => note(reader.row, reader));
    else
      for (const [row, facts] of await ledger.all<[number, Buffer]>("SELECT row, facts FROM Trace WHERE row IN ?", [
        rows,
      ]))
        note(row, new ByteReader(facts));
  }
  return ids;
}

async function asKept(
  ledgers: SqlReading[],
  counted: Map<number, EarlierOperation>,
  isFormat5: boolean,
): Promise<Map<number, KeptOperation>> {
  const references = [...counted.values()].flatMap(({ record }) => record.traces);
  const traceIds = await traceIdsAt(ledgers, references, isFormat5);
  return new Map(
    Array.from(counted, ([row, { record, account, expiresAt }]) => {
      const spans = Object.fromEntries(
        record.traces.flatMap((reference) => traceIds.get(reference) ?? []).map((traceId) => [traceId, null]),
      );
      const [resolvedAt, excluded] = [record.resolution?.at ?? 0, record.sealed?.excluded ?? []];
      return [row, { key: record.key, account, expiresAt, resolvedAt, excluded, spans }];
    }),
  );
}

/** The same as `PartitionReader.kept`, for `ledgers[index]`. */
export async function earlierKept(ledgers: SqlReading[], index: number, after: number, limit: number): Promise<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const rest = "FROM Kept WHERE hash > ? ORDER BY hash LIMIT ?";
  const listed = await ledger.plain<[number, number]>(["hash", "row"], rest, [after, limit]);
  // Half way through a rebuild, an account may lack some of its spans.
  let isWhole = listed.some(([, row]) => row > 0);
  for (const each of ledgers) isWhole &&= (await new SqlPartitionReader(each).progress()).backfill === 0;
  if (!isWhole) return listed.map(([hash]) => ({ hash, row: 0, operation: undefined }));

  const isFormat5 = await hasMoreColumns(ledger, "Operation", 2);
  const counted = await operationsAt(
    ledger,
    listed.map(([, row]) => row),
    isFormat5,
  );
  const operations = await asKept(ledgers, counted, isFormat5);
  return listed.map(([hash, row]) => ({ hash, row, operation: operations.get(row) }));
}

/** The operations of `ledgers[index]` that pass `test`, as they would be kept. It reads the whole ledger, of any format. */
export async function* operationsAsKept(
  ledgers: SqlReading[],
  index: number,
  test: (account: Account) => boolean,
): AsyncIterable<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const isFormat5 = await hasMoreColumns(ledger, "Operation", 2);
  const { row: last } = await new SqlPartitionReader(ledger).progress();
  for (let first = 1; first <= last; first += ROWS_TOGETHER) {
    const rows = Array.from({ length: ROWS_TOGETHER }, (_, at) => first + at);
    const counted = [...(await operationsAt(ledger, rows, isFormat5))].filter(([, { account }]) => test(account));
    const operations = await asKept(ledgers, new Map(counted), isFormat5);
    yield Array.from(operations, ([row, operation]) => ({ hash: tiebreakHash(operation.key), row, operation }));
  }
}
