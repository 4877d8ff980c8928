// Spans and dead letters of real consumers, on RabbitMQ 3.10, Kafka 4.1 and a stand-in for SQS (moto).
// The Java ones are Spring Boot 3.5, and the Python ones have version 0.65b0 of the instrumentations.
// A message's body says what its handler does, such as "charge-refused": charge a card, then meet a refused connection.
// `wrote` lists the messages for which the payment service or the database took a write.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { TestApp } from "../support/test-app";
import { QUICK } from "../support/test-ledger";

async function judgeRecording(name) {
  const { spans, exports, wrote } = JSON.parse(
    gunzipSync(readFileSync(`test/dead-letters/recordings/${name}.json.gz`)),
  );
  const app = await TestApp.open({ sources: { default: "complete" } }, { tuning: QUICK });
  app.now = Number(spans.resourceSpans[0].scopeSpans[0].spans[0].endTimeUnixNano) / 1e6 + 600_000;
  await app.import(spans);
  await app.settle();
  const verdicts = {};
  let id = 0;
  for (const [consumer, text] of Object.entries(exports)) {
    await app.import(Buffer.from(text, "latin1"));
    verdicts[consumer] = {};
    while (id < (await app.store.deadLetters.lastId())) {
      const { deadLetter, content } = await app.ask("show", { id: ++id });
      verdicts[consumer][content.payload] = deadLetter.verdict;
    }
  }
  return { verdicts, wrote };
}

const WRITERS = {
  "charge-refused": "effect_uncertain",
  "charge-timeout": "effect_uncertain",
  "insert-refused": "effect_uncertain",
};
const RIGHT = { ...WRITERS, refused: "safe", busy: "safe", "read-refused": "safe", invalid: "will_fail_again" };
/** The handler catches its error, so only a failed call shows in the spans. */
const CAUGHT = { ...RIGHT, invalid: "unknown" };
const JAVA = { amqp: RIGHT, "amqp-manual": CAUGHT, "amqp-plain": CAUGHT, kafka: RIGHT, iterator: RIGHT, sqs: CAUGHT };
/**
 * Micrometer has no span for JDBC. Declaring that service complete was therefore untrue, and no span can show the
 * insert.
 */
const untraced = ({ "insert-refused": _, ...verdicts }) => verdicts;
/** Nothing leads from these dead letters to a span of their handler. */
const unseen = (...bodies) => Object.fromEntries(bodies.map((body) => [body, "unknown"]));

test.each([
  ["java-agent-2.25", { ...JAVA, batch: unseen("refused") }],
  ["java-agent-2.34", { ...JAVA, batch: unseen("fine", "refused") }],
  ["java-agent-2.34-receive-spans", { ...JAVA, batch: unseen("fine", "refused") }],
  [
    "micrometer",
    { amqp: untraced(RIGHT), "amqp-manual": untraced(CAUGHT), kafka: untraced(RIGHT), batch: unseen("refused") },
  ],
  ["python", { callback: CAUGHT, generator: CAUGHT, sqs: unseen(...Object.keys(RIGHT)) }],
])("the dead letters of %s are judged by what their handlers really did", async (name, expected) => {
  const { verdicts, wrote } = await judgeRecording(name);
  expect(verdicts).toMatchObject(expected);
  for (const [consumer, own] of Object.entries(expected))
    for (const body of Object.keys(own))
      expect(wrote.includes(`${consumer} ${body}`), `${consumer} ${body}`).toBe(body in WRITERS || body === "fine");
});
