import { Client } from "pg";
import { toErrorMessage, UnavailableError, UserError } from "../../errors";
import { plural } from "../../format";
import { EDITION, type Rules } from "../../ledger/rules/counting-rules";
import { FIRST_FORMAT_WITH_TRAIL_KEYS, upgradeDeadLetters } from "../dead-letters/upgrade";
import type { FoundStore, Location, StoreHandle } from "../location";
import { beginLedger, chooseEdition, inheritSealed, readEditionInUse } from "../sql/edition";
import { readJournalEnd } from "../sql/journal-partition";
import { copyLegacyRecords, dropLegacyRecords, FIRST_FORMAT_WITH_TYPED_TABLES } from "../sql/legacy-records";
import { readLatestFormat, refuseNewer } from "../sql/migrations";
import { readSetting, writeSetting } from "../sql/settings";
import { createLayout, dropSchemas, findShardsInUse, migratePartitions, type ShardLayout } from "./layout";
import { buildMigrationSql } from "./migrate";
import { HOME, homeScope, journalScope, LOCKS, ledgerSchema, ledgerScope } from "./names";
import { classifyError, clientConfig, type Query, transact } from "./session";
import { PostgresSql } from "./sql";

const DEFAULT_PARTITIONS = 4;
const SET_UP_LOCK = 3;
const OLDEST_VERSION = 140_000;

async function refuseLaterEdition(home: PostgresSql): Promise<void> {
  if (Number(await readSetting(home, "edition")) > EDITION)
    throw new UserError("a later Goodput counts in this database. Upgrade this one.");
}

/** A PostgreSQL database, which any number of processes share. */
export class Cluster implements StoreHandle {
  constructor(
    private readonly url: string,
    private readonly partitions: number | undefined,
  ) {}

  async prepare(wanted?: Rules, afresh = false): Promise<Location> {
    const layout = await this.#withSetUpLock((query) => this.#migrate(query));
    return this.#withSetUpLock(async (query) => {
      const home = new PostgresSql(query, homeScope());
      await refuseLaterEdition(home);
      await writeSetting(home, "edition", String(EDITION));
      const edition = await chooseEdition(home, wanted, afresh);
      const { ledger } = edition;
      const previous = await readSetting(home, "ledger");
      if (previous !== ledger) {
        // These locks make the accountants wait, so that nothing more is sealed in the old ledger after it has been
        // read.
        for (const partition of layout.keys())
          await query(`SELECT pg_advisory_xact_lock(${LOCKS.writing}, ${ledgerScope(ledger, partition).lock})`);
        await dropSchemas(query, layout, [ledgerSchema(ledger)]);
        await migratePartitions(query, layout, "ledger", (partition) => ledgerScope(ledger, partition));
        const openPrevious = (): PostgresSql[] =>
          layout.map((_, partition) => new PostgresSql(query, ledgerScope(previous as string, partition)));
        for (const partition of layout.keys()) {
          const ledgerSql = new PostgresSql(query, ledgerScope(ledger, partition));
          await beginLedger(ledgerSql, new PostgresSql(query, journalScope(partition)), layout.length);
          await inheritSealed(home, openPrevious, ledgerSql, partition);
        }
        await writeSetting(home, "ledger", ledger);
      }
      return { ...edition, url: this.url, partitions: layout.length };
    });
  }

  dropOtherLedgers(): Promise<void> {
    return this.#withSetUpLock(async (query) => {
      const home = new PostgresSql(query, homeScope());
      const current = ledgerSchema((await readSetting(home, "ledger")) as string);
      const others = await query(
        `SELECT nspname FROM pg_namespace WHERE nspname ~ '^${HOME}_[0-9a-f]{16}$' AND nspname <> $1`,
        [current],
      );
      if (others.length > 0)
        await dropSchemas(query, JSON.parse((await readSetting(home, "layout")) as string), others.flat() as string[]);
      // The old records stay until now, because a process of an earlier release may still be running during an upgrade.
      // That process must go on seeing its pins and tokens.
      await dropLegacyRecords(home);
    });
  }

  /** Changes nothing. Returns undefined if Goodput has not used the database yet. */
  find(): Promise<FoundStore | undefined> {
    return this.#withSetUpLock(async (query) => {
      const [[exists] = []] = await query(`SELECT to_regclass('${HOME}.setting')::text`);
      if (!exists) return undefined;
      const home = new PostgresSql(query, homeScope());
      refuseNewer(Number(await readSetting(home, "format")), "the database");
      await refuseLaterEdition(home);
      const { isCurrent, ...edition } = await readEditionInUse(home);
      const layout: ShardLayout = JSON.parse((await readSetting(home, "layout")) as string);
      return edition.ledger
        ? { location: { ...edition, url: this.url, partitions: layout.length }, isCurrent }
        : undefined;
    });
  }

  /** Checks that every partition answers, and returns a description of the database. Changes nothing. */
  examine(): Promise<string> {
    return this.#withSetUpLock(async (query) => {
      const [[exists, version] = []] = await query(
        `SELECT to_regclass('${HOME}.setting')::text, current_setting('server_version')`,
      );
      if (!exists) return `PostgreSQL ${version}, with no tables of Goodput's yet`;
      const home = new PostgresSql(query, homeScope());
      const [format, ledger, layout] = await Promise.all(
        ["format", "ledger", "layout"].map((name) => readSetting(home, name)),
      );
      refuseNewer(Number(format), "it");
      const servers: ShardLayout = JSON.parse(layout as string);
      for (const partition of servers.keys()) {
        const { position } = JSON.parse(
          (await readSetting(new PostgresSql(query, ledgerScope(ledger as string, partition)), "progress")) as string,
        );
        if (position > (await readJournalEnd(new PostgresSql(query, journalScope(partition)))))
          throw new UserError(`partition ${partition} has counted spans that it does not hold. Restore a backup.`);
      }
      return `PostgreSQL ${version}, format ${format}, ${plural(servers.length, "partition")} on ${plural(new Set(servers).size, "server")}`;
    });
  }

  async release(): Promise<void> {}

  /** If several processes start at once, one process does the work, and the others find the work done. */
  async #withSetUpLock<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = new Client({ ...clientConfig(this.url), query_timeout: 0 }).on("error", () => {});
    try {
      await client.connect().catch((error) => Promise.reject(classifyError(error)));
      return await transact(
        client,
        `BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.writing}, ${SET_UP_LOCK})`,
        work,
        () => {},
      );
    } catch (error) {
      const { host, database } = client;
      throw error instanceof UserError && !(error instanceof UnavailableError)
        ? error
        : new UnavailableError(`cannot use the database ${database} at ${host}: ${toErrorMessage(error)}`);
    } finally {
      await client.end();
    }
  }

  async #migrate(query: Query): Promise<ShardLayout> {
    const home = new PostgresSql(query, homeScope());
    const [[exists, server] = []] = await query(
      `SELECT to_regclass('${HOME}.setting')::text, current_setting('server_version_num')::int`,
    );
    if (Number(server) < OLDEST_VERSION) throw new UserError("Goodput needs PostgreSQL 14 or later.");
    const version = exists ? Number(await readSetting(home, "format")) : 0;
    refuseNewer(version, "the database");
    const layout: ShardLayout = exists
      ? JSON.parse((await readSetting(home, "layout")) as string)
      : await createLayout(query, this.partitions ?? DEFAULT_PARTITIONS);
    if ((this.partitions ?? layout.length) !== layout.length)
      throw new UserError(`the database has ${layout.length} partitions, which --partitions cannot change.`);
    if (version === readLatestFormat()) return layout;
    const [taken] = exists ? [] : await findShardsInUse(query, layout);
    if (taken)
      throw new UserError(
        `the shard ${taken} already holds another store's spans. Give each coordinator databases of its own.`,
      );
    await query(buildMigrationSql("home", homeScope()));
    await migratePartitions(query, layout, "journal", journalScope);
    if (version < FIRST_FORMAT_WITH_TYPED_TABLES) await copyLegacyRecords(home);
    if (version < FIRST_FORMAT_WITH_TRAIL_KEYS) await upgradeDeadLetters(home);
    await writeSetting(home, "layout", JSON.stringify(layout));
    await writeSetting(home, "format", String(readLatestFormat()));
    return layout;
  }
}
