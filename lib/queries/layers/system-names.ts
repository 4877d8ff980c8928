/** A span gives this system when it knows only that the database speaks SQL. */
export const ANY_SQL = "other_sql";

/** Each name, with the values that spans give for it in `db.system.name`, `gen_ai.provider.name` or their older forms. */
const SPELLINGS: Record<string, string[]> = {
  "SQL database": [ANY_SQL],
  PostgreSQL: ["postgres"],
  MySQL: [],
  MariaDB: [],
  SQLite: [],
  "SQL Server": ["mssql", "microsoft.sql_server"],
  Oracle: ["oracle.db"],
  Db2: ["ibm.db2"],
  H2: ["h2database"],
  CockroachDB: [],
  ClickHouse: [],
  Spanner: ["gcp.spanner"],
  Redshift: ["aws.redshift"],
  Redis: [],
  Valkey: [],
  Memcached: [],
  MongoDB: [],
  Cassandra: [],
  Couchbase: [],
  CouchDB: [],
  Neo4j: [],
  InfluxDB: [],
  Elasticsearch: [],
  OpenSearch: [],
  DynamoDB: ["aws.dynamodb"],
  "Cosmos DB": ["cosmosdb", "azure.cosmosdb"],
  OpenAI: [],
  "Azure OpenAI": ["az.ai.openai", "azure.ai.openai"],
  Anthropic: [],
  Bedrock: ["aws.bedrock"],
  Gemini: ["gcp.gemini"],
  "Vertex AI": ["vertex_ai", "gcp.vertex_ai"],
  "Mistral AI": ["mistral_ai"],
  Cohere: [],
  DeepSeek: [],
  Groq: [],
};

const NAMES = new Map(
  Object.entries(SPELLINGS).flatMap(([name, values]) => [name, ...values].map((value) => [value.toLowerCase(), name])),
);

/** Returns a system's name as its makers write it, or undefined if the system is not in the table. */
export const findSystemName = (system: string): string | undefined => NAMES.get(system.toLowerCase());
