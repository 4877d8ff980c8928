import { expect, test } from "vitest";
import { hashCause } from "../../lib/dead-letters/ingest/cause";
import { revise } from "../../lib/dead-letters/records";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { COMPLETE } from "../support/ghost-order";
import { charge, deliver, internal, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const toId = (at) => `message-number-${String(at).padStart(4, "0")}`;
const rejected = (at) => ({
  payload: "{}",
  payload_encoding: "string",
  properties: {
    message_id: toId(at),
    headers: { "x-death": [{ queue: "orders", reason: "rejected", count: 1, time: T0 / 1000 }] },
  },
});

/** Each error is that of one rejected message's only delivery. */
async function reject(errors) {
  const app = await TestApp.open(COMPLETE);
  const spans = errors.flatMap(([type, message, calls = []], at) => {
    const $events = [["exception", { "exception.type": type, "exception.message": message }]];
    return trace(deliver([100, 200], { "messaging.message.id": toId(at), $error: true, $events }, calls));
  });
  await app.take(spans);
  await app.import(errors.map((_, at) => rejected(at)));
  return app;
}
const listCauses = async (app) => (await app.all()).map(({ cause }) => cause);
const review = async (app, ids) => reviewVerdicts(app, await app.store.deadLetters.letters(ids), app.now);

async function storeMarked(app, ids, text, patch = {}) {
  const cause = { id: hashCause(text), text, fixed: { at: T0 + 9000, actor: "ana", note: "" } };
  await app.store.deadLetters.write(async (writer) => {
    await writer.putCauses([cause]);
    await revise(writer, ids, (letter) => ({ cause: cause.id, ...patch[letter.id] }));
  });
}

test("errors of one type are told apart by their messages", async () => {
  const long = "the request to the warehouse that holds the goods of this order was ";
  const app = await reject([
    ["Error", "connect ECONNREFUSED 10.0.0.7:5432"],
    ["Error", "connect ECONNREFUSED 10.0.0.9:5432"],
    ["Error", "invalid address for order 17"],
    ["java.lang.IllegalStateException", `${long}refused`],
    ["java.lang.IllegalStateException", `${long}malformed`],
  ]);
  expect(await listCauses(app)).toEqual(
    [
      "Error: connect ECONNREFUSED …",
      "Error: connect ECONNREFUSED …",
      "Error: invalid address for order …",
      `IllegalStateException: ${long}refused`,
      `IllegalStateException: ${long}malformed`,
    ].map((error) => `rejected in orders: ${error}`),
  );
});

test("a failed call that two handlers share does not hide their own errors", async () => {
  const errors = ["no stock", "no address"].map((message) => ["TypeError", message, [charge([101, 105], 503)]]);
  expect(await listCauses(await reject(errors))).toEqual([
    "rejected in orders: TypeError: no stock: 503",
    "rejected in orders: TypeError: no address: 503",
  ]);
});

test("an error that the handler caught before it rejected the message is part of the cause", async () => {
  const app = await TestApp.open(COMPLETE);
  const thrown = (message) => ({
    $events: [["exception", { "exception.type": "Error", "exception.message": message }]],
  });
  const handle = (at, values, calls) =>
    trace(deliver([100, 200], { "messaging.message.id": toId(at), ...values }, calls));
  await app.take([
    ...handle(0, thrown("no stock"), []),
    ...handle(1, { $error: "nack called" }, [internal("check", [101, 105], { $error: true, ...thrown("no address") })]),
  ]);
  await app.import([rejected(0), rejected(1)]);
  expect(await listCauses(app)).toEqual([
    "rejected in orders: Error: no stock",
    "rejected in orders: nack called: Error: no address",
  ]);
});

test("a mark on a cause that merged different failures covers none of them once they are told apart", async () => {
  const app = await reject([
    ["Error", "connection refused"],
    ["Error", "invalid address"],
  ]);
  await storeMarked(app, [1, 2], "rejected in orders: Error");
  expect((await review(app, [1, 2])).map(({ defect }) => defect.answer)).toEqual(["transient", "permanent"]);
});

test("stored reasons that an earlier version merged are told apart, and leave its mark behind", async () => {
  const app = await TestApp.open();
  await app.import(`id,error,time\na,Error 1062,${T0}\nb,Error 1213,${T0}\n`);
  await storeMarked(app, [1, 2], "Error …", { 1: { gist: "Error …" }, 2: { gist: "Error …" } });
  expect((await review(app, [1, 2])).map(({ cause }) => [cause.text, cause.fixed])).toEqual([
    ["Error 1062", null],
    ["Error 1213", null],
  ]);
});

test("a dead letter whose spans are gone keeps its cause, and does not come under a mark on unknown failures", async () => {
  const app = await TestApp.open();
  await app.import([rejected(0), rejected(1)]);
  await storeMarked(app, [1], "rejected in orders");
  await storeMarked(app, [2], "rejected in orders: Error: invalid address");
  await review(app, [1, 2]);
  expect(await listCauses(app)).toEqual(["rejected in orders", "rejected in orders: Error: invalid address"]);
});
