import { Postgres } from "./postgres";

/** One server for all the tests of the store that run on PostgreSQL. Each test makes a database of its own. */
export default async function setUp({ provide }) {
  const server = await new Postgres(["fsync=off", "full_page_writes=off"]).start();
  provide("postgres", server.url);
  return () => server.stop();
}
