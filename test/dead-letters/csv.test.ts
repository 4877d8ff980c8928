import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { readCsvRows } from "../../lib/brokers/formats/csv-rows";
import { TestApp } from "../support/test-app";

const HEADER = "message_id,queue,error,failed_at,attempts";
const row = (id, error = "boom", time = "2026-06-13 10:00") => `${id},orders.dlq,${error},${time},3`;
const table = (...rows) => [HEADER, ...rows, ""].join("\n");

async function read(file, queue) {
  const app = await TestApp.open();
  const { problems } = await app.import(file, queue);
  const letters = (await app.all()).sort((a, b) => a.id - b.id);
  return { app, letters, ids: letters.map(({ messageId }) => messageId), problems };
}
const problem = (line, words) => ({ line, cause: expect.stringContaining(words) });

test.each([
  "Total,,,,6",
  "Grand Total,2,2,2,6",
  ",,Sum:,,6",
  ",,,,6",
  ",orders.dlq Total,,,6",
  "Yhteensä,,,,6",
  "Total (2 messages),,,,",
])("the row %s is a total", async (total) => {
  expect(await read(table(row("a"), row("b"), total))).toMatchObject({
    ids: ["a", "b"],
    problems: [problem(4, "total")],
  });
});

test.each(["text,text,text,UTC,count", ",,,(UTC),(n)", "-,-,-,yyyy-mm-dd,deliveries"])(
  "the row %s gives units",
  async (units) => {
    expect(await read(table(units, row("a")))).toMatchObject({ ids: ["a"], problems: [problem(2, "units")] });
  },
);

test("a message is kept although its id or error looks like a total", async () => {
  const file = table(row("total"), "17,,Total: negative,,", "m-18,,,,");
  expect(await read(file)).toMatchObject({ ids: ["total", "17", "m-18"], problems: [] });
  expect((await read("error,date\nInvalid order total,2026-06-13\n")).letters).toHaveLength(1);
});

test.each([
  ["timestamp,trace_id,span_id,parent_id,message", "orders.dlq", "table of spans"],
  ["Trace ID,Span ID,Duration,time,error", undefined, "table of spans"],
  ["timestamp,level,service,host,message", undefined, "any log"],
])("the table %s does not hold dead letters", async (header, queue, words) => {
  expect(await read(`${header}\n2026-06-13 10:00,a,b,c,d\n`, queue)).toMatchObject({
    ids: [],
    problems: [problem(0, words)],
  });
});

test("a table of dead letters may name their spans, and a plain one is read if its queue is named", async () => {
  expect((await read("message_id,error,span_id,parent_id\na,boom,1,2\n")).ids).toEqual(["a"]);
  expect((await read("id,message\na,hello\n", "orders.dlq")).ids).toEqual(["a"]);
});

test.each([
  ["11/28/2026", "2026-12-03"],
  ["11/28/26", "2026-12-03"],
  ["28/11/2026", "2026-03-12"],
])("the date %s shows how to read 12/3/2026, although it comes later", async (proof, expected) => {
  const { letters, ids } = await read(table(row("a", "boom", "12/3/2026"), row("b", "boom", proof)));
  expect([ids, letters[0].deadAt]).toEqual([["a", "b"], Date.parse(expected)]);
});

test("dates that prove both orders prove neither", async () => {
  const file = table(...["11/28/2026", "12/3/2026", "28/11/2026"].map((time, at) => row(at, "boom", time)));
  expect(await read(file)).toMatchObject({ ids: ["0", "2"], problems: [problem(3, "ambiguous")] });
});

test("a count of attempts may have a separator of thousands", async () => {
  const { letters } = await read("id;error;attempts\na;boom;1,200\nb;boom;1.200\nc;boom;1 200\nd;boom;3.0\n");
  expect(letters.map(({ attempts }) => attempts)).toEqual([1200, 1200, 1200, 3]);
});

test("every column that describes the error is kept, and any other that is not used becomes a header", async () => {
  const { app, letters } = await read(
    "id,error,error_message,payload,message\na,TypeError,no zip,{},note\nb,TypeError,TypeError: no city,{},\n",
  );
  expect(letters.map(({ cause }) => cause)).toEqual(["TypeError: no zip", "TypeError: no city"]);
  expect((await app.ask("show", { id: 1 })).content.headers).toEqual({ message: "note" });
});

test("a row in Windows-1252 is named, and the file in UTF-8 then adds only that row", async () => {
  const text = "id,error,payload\na,boom,Zürich\nb,boom,Bern\n";
  const { app, ...first } = await read(Buffer.from(text, "latin1"));
  expect(first).toMatchObject({ ids: ["b"], problems: [problem(2, "Windows-1252")] });
  expect(await app.import(text)).toMatchObject({ deadLetters: 2, newDeadLetters: 1, problems: [] });
});

test.each([
  ["no other quote", [row("c"), row("d")]],
  ["a quoted cell", [row("c"), row("d", '"no, thanks"')]],
  ["a cell of two lines", [row("c"), row("d", '"one\ntwo"')]],
])("an unclosed quote that is followed by %s loses only its own row", async (_, rest) => {
  expect(await read(table(row("a"), row("b", '"boom'), ...rest, row("e")))).toMatchObject({
    ids: ["a", "c", "d", "e"],
    problems: [problem(3, "quote is not closed")],
  });
});

test("the later lines of a broken cell are not dead letters", async () => {
  const { ids } = await read(table(row("a", '"boom\nat f(a, b)\nsaid "no" twice"'), row("b")));
  expect(ids).toEqual(["b"]);
});

test("any table that is written correctly is read back whole, wherever its chunks are cut", async () => {
  let seed = 20;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const PIECES = ["a", "é", "à", " ", ",", '"', '""', "\n", "\r\n", "\r"];
  const makeCell = () => Array.from({ length: random(5) }, () => PIECES[random(PIECES.length)]).join("");
  for (let round = 0; round < 300; round++) {
    const rows = Array.from({ length: 1 + random(6) }, () => [makeCell(), makeCell(), makeCell()]);
    const bytes = Buffer.from(
      stringify(rows, { record_delimiter: ["\n", "\r\n", "\r"][random(3)], quoted_match: /[\r\n]/ }),
    );
    async function* cut() {
      for (let at = 0, size = 1 + random(9); at < bytes.length; at += size) yield bytes.subarray(at, at + size);
    }
    const found = [];
    for await (const some of readCsvRows(cut(), { delimiter: ",", line: 1, columns: 3 })) found.push(...some);
    expect(found.map(({ cells }) => cells)).toEqual(rows);
  }
});
