import type { Library } from "./library";

export const jdbc: Library = {
  name: "JDBC, under the Java agent and under Micrometer",
  aliases: {
    "db.query.text": ["jdbc.query[0]"],
    "db.namespace": ["jdbc.datasource.name"],
    "peer.service": ["jdbc.datasource.name"],
  },
  spans: [
    // A pool tests a connection with an empty statement.
    {
      scope: /^io\.opentelemetry\.jdbc$/,
      kind: "client",
      lacks: ["db.statement", "db.query.text", "db.operation", "db.operation.name"],
      means: { role: "detail" },
    },
    {
      values: { "jdbc.datasource.driver": /(postgresql|mysql|mariadb|oracle|sqlserver|sqlite|h2)/ },
      means: {},
      captures: "database",
    },
    { has: ["jdbc.query[0]"], means: { database: "other_sql" } },
    // Micrometer's span of a connection lasts until the connection is given back.
    { kind: "client", name: /^connection$/, event: /^acquired$/, means: { role: "connect", result: "ok" } },
    { kind: "client", name: /^connection$/, means: { role: "connect" } },
    { kind: "client", name: /^(?:result-set|generated-keys)$/, means: { role: "detail" } },
  ],
};
