// A better counting rule may recount stored spans. This file states each change to the answers of a released store, with
// the rule that causes it. A store with sealed totals has no entry here, because those totals never change.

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
  operations.sort((a, b) => b.startedAt - a.startedAt);
  const text = ({ from, to }) => JSON.stringify([from, to]);
  layers.sort((a, b) => b.attempts - a.attempts || compareText(text(a), text(b)));
}

const RECOUNTS = { "format-1": recountFormat1 };

/** Returns what a released store must answer under the current rules. */
export function readCurrentAnswers(format) {
  const { answers } = fixtureAnswers(format);
  RECOUNTS[format]?.(answers);
  return answers;
}
