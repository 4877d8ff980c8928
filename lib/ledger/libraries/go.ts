import type { Library } from "./library";

export const go: Library = {
  name: "Go: net/http, database/sql and go-redis",
  spans: [
    { name: /^sql\.(?:rows|conn\.reset_session)$/, means: { role: "detail" } },
    { name: /^sql\.(?:conn|connector|stmt|tx)\./, means: { database: "other_sql" } },
  ],
  benign: [
    { message: /^redis: nil$|^memcache: cache miss$|^mongo: no documents in result$|^record not found$/ },
    { message: /^(?:sql: )?no rows in result set$/ },
  ],
  skipped: [
    { message: /^driver: skip fast-path/ },
    // A deferred rollback follows every commit. Any other call that gets this error has failed.
    { message: /^sql: transaction has already been committed or rolled back/, spanName: /rollback/i },
  ],
  // *net.OpError covers reads and writes too, so only the message proves anything.
  unsent: [{ message: /(?:^|: )dial tcp/ }],
  gaveUp: [
    { types: ["deadlineExceededError"], name: "timeout" },
    {
      message: /context deadline exceeded|i\/o timeout|Client\.Timeout exceeded|net\/http: request canceled/,
      name: "timeout",
    },
    { message: /context canceled/, name: "context canceled" },
    { message: /(?:^|: )(?:unexpected )?EOF$|connection reset by peer/, name: "connection lost" },
  ],
};
