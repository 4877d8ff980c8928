// The checks of the lab's dead-letter trial. Each case is the record of one order.
import { expect, test } from "vitest";
import { checkTrial } from "../../lab/dead-letters/check";

const REPLAYED = { judged: [{ order: 1, verdict: "safe" }], replayed: [{ order: 1, at: 100 }] };
const booked = (at, values) => ({ order: 1, at, ok: true, booked: true, ...values });
const failed = (at) => booked(at, { ok: false, booked: false });

function listFindings(deliveries, record) {
  const empty = { invalid: [], killedAt: [], judged: [], replayed: [], calledDone: [], open: [], originals: [] };
  const { duplicates, ...others } = checkTrial({ orders: [1], judgedAt: 90, deliveries, ...empty, ...record });
  return Object.entries({ ...duplicates, ...others }).flatMap(([name, orders]) => (orders.length ? name : []));
}

test.each([
  ["a replay does the work once", [failed(1), booked(101)], REPLAYED, ["trulySafe"]],
  ["a replay repeats a booking", [booked(1), failed(2), booked(101)], REPLAYED, ["replay", "wronglySafe"]],
  ["a replay is sent twice", [booked(101), booked(102)], REPLAYED, ["replay", "trulySafe"]],
  [
    "a replay is sent twice to Kafka, around a kill",
    [booked(101, { position: "0-7" }), booked(103, { position: "0-8" })],
    { ...REPLAYED, killedAt: [102] },
    ["replay", "trulySafe"],
  ],
  [
    "RabbitMQ delivers a replay again after a kill",
    [booked(101), booked(103, { redelivered: true })],
    { ...REPLAYED, killedAt: [102] },
    ["redelivery", "trulySafe"],
  ],
  [
    "Kafka delivers an offset again",
    [booked(1, { position: "0-7" }), booked(2, { position: "0-7" })],
    {},
    ["redelivery"],
  ],
  ["the worker retries after its commit", [booked(1, { ok: false }), booked(2)], {}, ["retry"]],
  ["an order is booked twice for no reason", [booked(1), booked(2)], {}, ["unexplained"]],
  ["an order is closed without a booking", [failed(1)], { calledDone: [1], originals: [1] }, ["wronglyDone", "lost"]],
  ["an open dead letter has no original", [failed(1)], { open: [1] }, ["lost"]],
  ["an open dead letter has its original", [failed(1)], { open: [1], originals: [1] }, []],
])("%s", (_, deliveries, record, findings) => {
  expect(listFindings(deliveries, record)).toEqual(findings);
});
