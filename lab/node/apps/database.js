const { Pool } = require("pg");

exports.pool = new Pool({
  connectionString: process.env.DATABASE_URL,
  max: Number(process.env.POOL_SIZE ?? 10),
  connectionTimeoutMillis: Number(process.env.POOL_TIMEOUT_MS ?? 20_000),
  statement_timeout: Number(process.env.STATEMENT_TIMEOUT_MS ?? 20_000),
});

// Without a listener, the loss of an idle connection would end the process.
exports.pool.on("error", console.error);
