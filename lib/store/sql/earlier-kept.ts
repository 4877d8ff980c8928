// Reads the kept operations of a ledger of formats 5 to 7. Such a ledger listed only their rows, so their accounts and
// their traces are read from its other tables. The same code reads the operations that a ledger had not archived yet.
import type { Account } from "../../ledger/measures/account";
import { ByteReader } from "../../spans/bytes";
import { blankAccount, readAccount } from "../codec/account";
import { readCountedOperations } from "../codec/operation";
import { readOperationRecord } from "../codec/operation-record";
import { mapRows } from "../codec/rows";
import { tiebreakHash, traceReference } from "../hashes";
import type { Kept, KeptOperation } from "../sealing/kept";
import type { OperationRecord } from "../stored";
import { splitReferences } from "../tables/read-traces";
import type { SqlReading } from "./database";
import { readRows } from "./row-groups";
import { SqlTableReader } from "./table-reader";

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

async function readOperations(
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

async function readTraceIds(
  ledgers: SqlReading[],
  references: number[],
  isFormat5: boolean,
): Promise<Map<number, string>> {
  const ids = new Map<number, string>();
  const { length } = ledgers;
  for (const [index, rows] of splitReferences(references, length).entries()) {
    const ledger = ledgers[index] as SqlReading;
    if (rows.length === 0) continue;
    const readId = (row: number, reader: ByteReader): unknown =>
      ids.set(traceReference(row, index, length), reader.text("hex"));
    if (!isFormat5) mapRows(await readRows(ledger, "Trace", rows), (reader) => readId(reader.row, reader));
    else
      for (const [row, facts] of await ledger.all<[number, Buffer]>("SELECT row, facts FROM Trace WHERE row IN ?", [
        rows,
      ]))
        readId(row, new ByteReader(facts));
  }
  return ids;
}

async function toKeptOperations(
  ledgers: SqlReading[],
  counted: Map<number, EarlierOperation>,
  isFormat5: boolean,
): Promise<Map<number, KeptOperation>> {
  const references = [...counted.values()].flatMap(({ record }) => record.traces);
  const traceIds = await readTraceIds(ledgers, references, isFormat5);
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

/** Works like `TableReader.listKept`, for `ledgers[index]`. */
export async function readEarlierKept(
  ledgers: SqlReading[],
  index: number,
  after: number,
  limit: number,
): Promise<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const rest = "FROM Kept WHERE hash > ? ORDER BY hash LIMIT ?";
  const listed = await ledger.plain<[number, number]>(["hash", "row"], rest, [after, limit]);
  // Half way through a rebuild, an account may lack some of its spans.
  let isWhole = listed.some(([, row]) => row > 0);
  for (const each of ledgers) isWhole &&= (await new SqlTableReader(each).progress()).backfill === 0;
  if (!isWhole) return listed.map(([hash]) => ({ hash, row: 0, operation: undefined }));

  const isFormat5 = await hasMoreColumns(ledger, "Operation", 2);
  const counted = await readOperations(
    ledger,
    listed.map(([, row]) => row),
    isFormat5,
  );
  const operations = await toKeptOperations(ledgers, counted, isFormat5);
  return listed.map(([hash, row]) => ({ hash, row, operation: operations.get(row) }));
}

/**
 * Yields the operations of `ledgers[index]` that pass `test`, as kept entries. It reads the whole ledger, of any
 * format.
 */
export async function* readOperationsAsKept(
  ledgers: SqlReading[],
  index: number,
  test: (account: Account) => boolean,
): AsyncIterable<Kept[]> {
  const ledger = ledgers[index] as SqlReading;
  const isFormat5 = await hasMoreColumns(ledger, "Operation", 2);
  const { row: last } = await new SqlTableReader(ledger).progress();
  for (let first = 1; first <= last; first += ROWS_TOGETHER) {
    const rows = Array.from({ length: ROWS_TOGETHER }, (_, at) => first + at);
    const counted = [...(await readOperations(ledger, rows, isFormat5))].filter(([, { account }]) => test(account));
    const operations = await toKeptOperations(ledgers, new Map(counted), isFormat5);
    yield Array.from(operations, ([row, operation]) => ({ hash: tiebreakHash(operation.key), row, operation }));
  }
}
