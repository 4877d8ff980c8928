import { readCountedOperations } from "../codec/operation";
import { decodeOperationRecords } from "../codec/operation-record";
import { findRowsByHash } from "../id-index/key-pages";
import type { PartitionReader } from "../partition";
import { sumSealedRange } from "../rollups/sealed-totals";
import { sumRange, WIDTHS } from "../rollups/sum-range";
import type { TableReader } from "./tables";

export const createPartitionReader = (tables: TableReader): PartitionReader => ({
  progress: () => tables.progress(),

  async findOperations(hashes) {
    return readCountedOperations(await tables.readOperations(await findRowsByHash(tables, hashes)));
  },
  list: (request) => tables.list(request),
  extent: (range, background) => tables.extent(range, background),
  async findRowsActiveAt(time) {
    const rows: number[] = [];
    for (const background of [false, true])
      for await (const batch of tables.scanOperations({}, [{ from: time, to: time + 1 }], true, background))
        for (const { row, account } of readCountedOperations(batch)) if (account.startedAt < time) rows.push(row);
    return rows;
  },
  hasExpiredOperations: async (now) => (await tables.listExpiredRows(now, 1)).length > 0,

  async addTotals({ stepMs, includesSealed, ...query }) {
    // A rollup can serve a series only if the rollup falls within one step.
    const widths = stepMs === undefined ? WIDTHS : WIDTHS.filter((width) => stepMs % (width * 1000) === 0);
    await sumRange(tables, { ...query, widths });
    if (includesSealed) await sumSealedRange(tables, { ...query, widths });
  },
  arrivals: (range) => tables.sumArrivals(range),

  findKept: (hashes) => tables.findKept(hashes),
  measureKept: () => tables.measureKept(),

  async readMessages(recipient, after, limit) {
    return (await tables.readMessages(recipient, after, limit)).map(({ row, records, json }) => ({
      id: row,
      changes: [...decodeOperationRecords(records)],
      linkMessages: JSON.parse(json),
    }));
  },
});
