import type { PrismaClient } from "../../../prisma/generated/sqlite/client";
import type { Database } from "../sql/database";
import { createAdapter } from "./adapter";

/** Returns Prisma Client, and loads it on the first call. */
export type LoadClient = () => Promise<PrismaClient>;

/** The database limits how long a write may wait, so Prisma must not give up before the database does. */
const TRANSACTION_LIMITS_MS = { maxWait: 600_000, timeout: 600_000 };

async function createClient(database: Database): Promise<PrismaClient> {
  const options = { adapter: createAdapter(database), transactionOptions: TRANSACTION_LIMITS_MS };
  if (database.dialect.name === "sqlite")
    return new (await import("../../../prisma/generated/sqlite/client")).PrismaClient(options);
  // Both clients are generated from one schema, so they have the same models.
  const client: unknown = new (await import("../../../prisma/generated/postgresql/client")).PrismaClient(options);
  return client as PrismaClient;
}

/** Prisma Client costs time and memory in every thread that loads it, and most threads never need it. */
export function createClientLoader(database: Database): LoadClient {
  let client: Promise<PrismaClient> | undefined;
  return () => {
    client ??= createClient(database);
    return client;
  };
}
