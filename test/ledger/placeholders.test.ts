import { expect, test } from "vitest";
import { accounts } from "../support/ledger";
import { charge, checkout, deliver, trace } from "../support/spans";

const thrice = (make) => [0, 100, 200].map((at) => trace(make([at, at + 10])));
const describeOperations = (traces, options) =>
  accounts(traces, options).map(({ identity, attempts }) => [identity, attempts]);
const THREE_OPERATIONS = Array(3).fill(["inferred", 1]);

test.each([
  ...["undefined", "null", "None", "NULL", "<nil>", "nil", "NaN", "[object Object]", "unknown", "N/A", "-", " "],
  ...[0, "0", -1, false, "00000000-0000-0000-0000-000000000000", "order-undefined", "orders/null", "{{orderId}}", "%s"],
])("the placeholder %j does not join requests into one operation", (id) => {
  expect(describeOperations(thrice((times) => checkout(times, { "operation.id": id })))).toEqual(THREE_OPERATIONS);
  expect(
    describeOperations(thrice((times) => charge(times, 200, { "http.request.header.idempotency-key": [String(id)] }))),
  ).toEqual(THREE_OPERATIONS);
});

test.each(["order-0", 10, "annulled", "nonexistent-7", "Hernan", "{6f9619ff-8b86-d011-b42d-00c04fc964ff}"])(
  "%j is an id",
  (id) => {
    expect(describeOperations(thrice((times) => checkout(times, { "operation.id": id })))).toEqual([["explicit", 3]]);
  },
);

test("a placeholder is skipped, and the next mapped key is read", () => {
  const traces = thrice((times) => checkout(times, { "order.id": "null", "operation.id": "order-1" }));
  expect(accounts(traces, { mapping: { "operation.id": ["order.id"] } })).toMatchObject([{ id: "order-1" }]);
});

test("a message id may be 0, but not a placeholder", () => {
  const delivered = (id) => describeOperations(thrice((times) => deliver(times, { "messaging.message.id": id })));
  expect([delivered("0"), delivered("None")]).toEqual([[["inferred", 3]], THREE_OPERATIONS]);
});
