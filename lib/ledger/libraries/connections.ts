import type { Library } from "./library";

export const POOL_TIMEOUT = "pool timeout";
const EMPTY_POOL = { name: POOL_TIMEOUT, timeout: true } as const;
const CONNECTING = { role: "connect", onlyConnects: true } as const;
const PART_OF_CONNECTING = { role: "detail", onlyConnects: true } as const;

export const connections: Library = {
  name: "Connections and their pools",
  spans: [
    { name: /^(?:dns\.\w+|(?:tcp|tls|ipc)\.connect|http\.(?:getconn|dns|connect|tls))$/, means: PART_OF_CONNECTING },
    {
      name: /^(?:DNS lookup|socket connect|TLS client handshake|HTTP (?:connection_setup|wait_for_connection))\b/,
      means: PART_OF_CONNECTING,
    },
    { name: /^http\.(?:headers|send|receive)$/, means: { role: "detail" } },
    { name: /^pg-pool\.connect$/, means: { takesConnection: "plain" } },
    { name: /^\w*DataSource\.getConnection$/, means: { takesConnection: "withoutBegin" } },
    // A request such as `accounts.connect`, `phone.dial` or `lock.acquire` is work.
    {
      kind: "client",
      name: /^(?:(?:[\w.-]+[.-])?connect|(?:(?:redis|tcp|net)\.)?dial|(?:[\w.-]*pool[.-])?acquire)$/i,
      values: { "http.request.method": /^(?:CONNECT)?$/, "http.method": /^(?:CONNECT)?$/ },
      lacks: ["rpc.method", "rpc.system", "rpc.system.name"],
      means: CONNECTING,
    },
    { name: /^(?:\w*DataSource\.getConnection|generic-pool\.acquire)$/, means: { kind: "client", ...CONNECTING } },
  ],
  unsent: [
    // These are the messages of node-postgres, Knex, Hikari, psycopg, SQLAlchemy, go-redis and ADO.NET.
    { message: /timeout exceeded when trying to connect|Timeout acquiring a connection/, ...EMPTY_POOL },
    { message: /Connection is not available, request timed out|couldn't get a connection after/, ...EMPTY_POOL },
    {
      message: /QueuePool limit of size|connection pool timeout|obtaining a connection from the pool/,
      ...EMPTY_POOL,
    },
    { types: ["PoolTimeout", "ConnectionRequestTimeoutException", "PoolAcquireTimeoutException"], ...EMPTY_POOL },
    { message: /connection refused|connect timed out|no route to host|name or service not known/i },
  ],
  // Many clients wrap a timeout in an exception of their own, so that only the message shows it.
  gaveUp: [
    { message: /\b(?:read|request|response|operation|command) (?:timed out|timeout)|Timeout(?:Exception|Error)\b/i },
  ],
};
