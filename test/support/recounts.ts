// A better counting rule may recount stored spans. This file states each change to the answers of a released store, with
// the rule that causes it. No entry touches a sealed period, because sealed totals never change.

import { compareText } from "../../lib/ledger/facts/fact";
import { fixtureAnswers } from "./fixtures";

const traceId = (end) => end.padStart(32, "0");

function recountFormat1({ summary, series, layers: { layers }, operations: { operations } }) {
  const findAt = (id) => operations.findIndex((operation) => operation.id === traceId(id));
  const findLayer = (from, to) => layers.find((layer) => layer.from === from && layer.to === to);

  // A call to a database with no parent is background work. These three INSERTs were failed, useful and expired. They
  // worked for 350.342 ms, of which 349.74 ms were wasted and 236.257 ms ran past a deadline.
  for (const id of ["0b", "34", "95"]) operations.splice(findAt(id), 1);
  const database = findLayer("shop", "postgresql");
  Object.assign(database, { operations: 9, steps: 9, attempts: 9, admitted: 9, pricedShare: 3 / 9 });
  Object.assign(database, { workMs: 7795.317, wastedMs: 5710.255, afterDeadlineMs: 59.13 });
  Object.assign(database, { errors: [{ name: "error", count: 3 }], latencyMs: { p50: 291.6, p90: 2329, p99: 2329 } });
  Object.assign(database.attemptOutcomes, { succeeded: 6, failed: 3 });

  // A SERVER span that starts after its parent in the same service has ended begins an operation. Two failed operations
  // each lose such a span, which succeeded. So its work of 6.069 or 61.142 ms is no longer wasted.
  const begun = { identity: "inferred", outcome: "useful", attempts: 1, steps: 1, wastedMs: 0, cost: 0 };
  Object.assign(operations[findAt("0d")], { attempts: 2, steps: 2, workMs: 772.794, wastedMs: 772.794 });
  operations.push(
    { ...begun, id: `${traceId("0d")}-0000000000000010`, startedAt: 1780272009541.872, workMs: 6.069 },
    { ...begun, id: `${traceId("57")}-0000000000000059`, startedAt: 1780272023875.337, workMs: 61.142 },
  );

  // A SERVER span inside a request of the same service is not an attempt. The second new operation has such a span,
  // which succeeded, lasted 274.021 ms and cost 0.562.
  Object.assign(operations[findAt("57")], { attempts: 3, steps: 3, workMs: 12.142, wastedMs: 8.042, cost: 0.327 });
  operations[findAt("57")].endedAt = 1780272022293.863;
  const served = findLayer(null, "payments");
  Object.assign(served, { operations: 13, steps: 13, attempts: 13, admitted: 13, pricedShare: 1 / 13 });
  Object.assign(served, { workMs: 7692.452, wastedMs: 5716.757, cost: 0.172 });
  served.attemptOutcomes.succeeded = 6;
  served.latencyMs.p50 = 291.6;

  // The totals follow from those changes: three operations fewer and two more, and four attempts fewer.
  Object.assign(summary, { demand: 47, inferred: 23, attempts: 89, steps: 86, admitted: 86, amplification: 89 / 86 });
  Object.assign(summary, { workMs: 56580.621, wastedMs: 38553.077, afterDeadlineMs: 8575.028 });
  Object.assign(summary.outcomes, { useful: 20, expired: 2, failed: 18 });
  Object.assign(summary.attemptOutcomes, { succeeded: 49, failed: 32 });
  Object.assign(summary.timeToUsefulMs, { p50: 61.33, p90: 1803 });
  summary.cost = { total: 15.288, perAttempt: 15.288 / 89, perUseful: 15.288 / 20, pricedShare: 28 / 89 };
  const [first, second] = series.points;
  Object.assign(first, { demand: 21, attempts: 35, admitted: 35, useful: 8 });
  Object.assign(first.attemptOutcomes, { succeeded: 17, failed: 16 });
  Object.assign(second, { demand: 26, attempts: 52, admitted: 49, useful: 12 });
  Object.assign(second.attemptOutcomes, { succeeded: 30, failed: 16 });
}

/** The stores on PostgreSQL hold the same spans in every format. Their last sealed minute begins at 1780274880000. */
function recountPostgres({ summary, series: { points }, tenants, layers: { layers }, operations: { operations } }) {
  const findAt = (id) => operations.findIndex((operation) => operation.id === id);
  const findLayer = (from, to) => layers.find((layer) => layer.from === from && layer.to === to);
  const findMinute = (t) => points.find((point) => point.t === t);

  // A call to a database with no parent is background work. Three of these INSERTs failed, and two were useful. They
  // worked for 2360.3 ms, of which 2015.556 ms were wasted, and cost 1.655. Three of them were alone in their minute.
  for (const id of ["65", "cd", "98", "8f", "b9"]) operations.splice(findAt(traceId(id)), 1);
  for (const t of [1780275180000, 1780276620000, 1780276920000]) points.splice(points.indexOf(findMinute(t)), 1);
  for (const minute of [1780276020000, 1780277100000].map(findMinute)) {
    for (const figure of ["demand", "attempts", "admitted"]) minute[figure]--;
    minute.attemptOutcomes.failed--;
  }
  const database = findLayer("shop", "postgresql");
  Object.assign(database, { operations: 8, steps: 9, attempts: 9, admitted: 9, pricedShare: 2 / 9, cost: 0.443 });
  Object.assign(database, { workMs: 1954.029, wastedMs: 1913.465, errors: [{ name: "error", count: 3 }] });
  Object.assign(database.attemptOutcomes, { succeeded: 6, failed: 3 });
  database.latencyMs.p99 = 1359;

  // A SERVER span that starts after its parent in the same service has ended begins an operation. This one answered a
  // write with 504, worked for 2104.567 ms and cost 0.549.
  const shortened = { endedAt: 1780278570312.081, attempts: 2, steps: 2, workMs: 453.754, wastedMs: 453.754, cost: 0 };
  Object.assign(operations[findAt("m10")], shortened);
  const begun = { identity: "inferred", outcome: "uncertain", attempts: 1, workMs: 2104.567, cost: 0.549 };
  operations.push({ ...begun, id: `${traceId("01")}-0000000000000005`, startedAt: 1780278571495.855 });
  findMinute(1780278540000).demand++;

  // The result of a CLIENT span that failed is not that of its only child. This one failed after 249 ms, and its child
  // succeeded after 1074.424 ms of work, so nobody received the result.
  Object.assign(operations[findAt("op0")], { outcome: "late", wastedMs: 1074.424 });
  const own = findLayer("payments", "payments");
  own.errors.push({ name: "ECONNREFUSED", count: 1 });
  own.wastedMs = 3045.395;
  own.latencyMs.p50 = 250;
  findMinute(1780279020000).useful = 0;
  for (const each of [own, findMinute(1780279020000)])
    Object.assign(each.attemptOutcomes, { succeeded: 0, abandoned: 1 });

  // The totals follow from those changes: five operations fewer and one more, and five attempts fewer.
  Object.assign(summary, { demand: 65, inferred: 43, attempts: 100, steps: 97, admitted: 94, amplification: 100 / 97 });
  Object.assign(summary, { workMs: 49554.564, wastedMs: 32054.27 });
  Object.assign(summary.outcomes, { useful: 24, late: 2, uncertain: 7, failed: 18 });
  Object.assign(summary.attemptOutcomes, { succeeded: 55, failed: 30, abandoned: 1 });
  summary.timeToUsefulMs.p50 = 81.61;
  summary.cost = { total: 16.384, perAttempt: 16.384 / 100, perUseful: 16.384 / 24, pricedShare: 35 / 100 };
  const [none, globex, initech] = tenants.values;
  Object.assign(none, {
    demand: 36,
    useful: 14,
    attempts: 43,
    steps: 42,
    workMs: 18929.497,
    wastedMs: 15310.888,
    cost: 5.919,
  });
  Object.assign(globex, { demand: 11, attempts: 23, steps: 22, workMs: 10649.562, wastedMs: 8903.947, cost: 4.721 });
  Object.assign(initech, { useful: 5, attempts: 22, steps: 21, workMs: 12841.658, wastedMs: 4757.798, cost: 3.309 });
}

const RECOUNTS = {
  "format-1": recountFormat1,
  "format-5-postgres": recountPostgres,
  "format-6-postgres": recountPostgres,
  "format-7-postgres": recountPostgres,
};

/** Returns what a released store must answer under the current rules. */
export function readCurrentAnswers(format) {
  const { answers } = fixtureAnswers(format);
  if (!RECOUNTS[format]) return answers;
  RECOUNTS[format](answers);
  answers.operations.operations.sort((a, b) => b.startedAt - a.startedAt);
  const text = ({ from, to }) => JSON.stringify([from, to]);
  answers.layers.layers.sort((a, b) => b.attempts - a.attempts || compareText(text(a), text(b)));
  return answers;
}
