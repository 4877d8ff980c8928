// A simple receiver to compare Goodput with. It decodes every span in full and writes one synced SQLite row for each.
// It does no counting.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { messages } from "../lib/spans/protobuf";
import { toSpan } from "../lib/spans/span";
import { Connection } from "../lib/store/sqlite/connection";

const database = new Connection(process.argv[2] as string, ["journal_mode = WAL", "synchronous = FULL"]);
database.exec("CREATE TABLE Span (traceId TEXT, spanId TEXT, span TEXT, PRIMARY KEY (traceId, spanId))");

const server = createServer(async (request, response) => {
  const rows = messages.request
    .decode(await buffer(request))
    .resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans.flatMap(({ scope, spans }) => spans.map((span) => toSpan(span, resource, scope))),
    )
    .flatMap((span) => [span.traceId, span.spanId, JSON.stringify(span)]);
  database.atomically(() => database.insert("INSERT OR IGNORE INTO Span", 3, rows));
  response.end();
}).listen(0, "127.0.0.1", () => process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
