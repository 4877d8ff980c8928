import type { SilenceModel } from "../../../prisma/generated/sqlite/models";
import { queryValue, type SqlReading } from "../sql/database";
import type { LoadClient } from "./client";

/** A period during which a rule sends no notification. Times are epoch milliseconds. */
export interface Silence extends Omit<SilenceModel, "endedBy"> {
  /** The API leaves this field out unless someone has ended the silence. */
  endedBy?: string;
}

const toSilence = ({ endedBy, ...silence }: SilenceModel): Silence =>
  endedBy === null ? silence : { ...silence, endedBy };

export class SilenceTable {
  constructor(
    private readonly loadClient: LoadClient,
    private readonly sql: SqlReading,
  ) {}

  async find(id: string): Promise<Silence | undefined> {
    const prisma = await this.loadClient();
    const row = await prisma.silence.findUnique({ where: { id } });
    return row ? toSilence(row) : undefined;
  }

  /** Returns the silences that have not ended by `now`. The silence that ends last comes first. */
  async listActive(now: number): Promise<Silence[]> {
    if (!(await this.#hasAnyEnding(">", now))) return [];
    const prisma = await this.loadClient();
    const rows = await prisma.silence.findMany({
      where: { until: { gt: now } },
      orderBy: [{ until: "desc" }, { id: "desc" }],
    });
    return rows.map(toSilence);
  }

  /** Adds the silence, or replaces the silence that has the same id. */
  async put(silence: Silence): Promise<void> {
    const prisma = await this.loadClient();
    await prisma.silence.upsert({ where: { id: silence.id }, create: silence, update: silence });
  }

  async removeEndedBefore(time: number): Promise<void> {
    if (!(await this.#hasAnyEnding("<", time))) return;
    const prisma = await this.loadClient();
    await prisma.silence.deleteMany({ where: { until: { lt: time } } });
  }

  /** Every server checks its silences often. This check lets a server that has none run without Prisma Client. */
  async #hasAnyEnding(comparison: "<" | ">", time: number): Promise<boolean> {
    const query = `SELECT 1 FROM silences WHERE ends_at ${comparison} ? LIMIT 1`;
    return (await queryValue(this.sql, query, [time])) !== undefined;
  }
}
