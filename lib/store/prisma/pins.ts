import type { PinModel } from "../../../prisma/generated/sqlite/models";
import { hasRows } from "../sql/copy";
import type { SqlReading } from "../sql/database";
import type { LoadClient } from "./client";

/** A window of time whose spans are kept. Times are epoch milliseconds. */
export type Pin = PinModel;

export class PinTable {
  constructor(
    private readonly loadClient: LoadClient,
    private readonly sql: SqlReading,
  ) {}

  async find(id: string): Promise<Pin | undefined> {
    const prisma = await this.loadClient();
    return (await prisma.pin.findUnique({ where: { id } })) ?? undefined;
  }

  /** Returns every pin, latest window first. Retention must never miss a pin, so there is no limit and no cache. */
  async list(): Promise<Pin[]> {
    // Every server reads its pins, and a server that has none should not have to load Prisma Client.
    if (!(await hasRows(this.sql, "pins"))) return [];
    const prisma = await this.loadClient();
    return prisma.pin.findMany({ orderBy: [{ from: "desc" }, { id: "desc" }] });
  }

  async add(pin: Pin): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.pin.create({ data: pin });
  }

  async remove(id: string): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.pin.deleteMany({ where: { id } });
  }
}
