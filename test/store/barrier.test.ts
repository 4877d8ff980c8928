import { expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { Barrier, readAccountingStatus } from "../../lib/store/accounting-status";
import { deliver, publish, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

/** One operation whose work passes through several queues. Each consumer has its own trace, and links to its producer. */
function makeChain(id, queues) {
  const traces = [trace(publish([0, 1], { "operation.id": id }))];
  for (let at = 1; at <= queues; at++) {
    const { traceId, spanId } = traces.at(-1).at(-1).span;
    const onward = at < queues ? [publish([10 * at + 1, 10 * at + 2])] : [];
    traces.push(trace(deliver([10 * at, 10 * at + 5], { $links: [{ $trace: traceId, $id: spanId }] }, onward)));
  }
  return traces.flat();
}

test("a barrier is not passed until work that crossed ten queues is one operation", async () => {
  const ledger = await TestLedger.open({ tuning: QUICK });
  await ledger.send(Array.from({ length: 20 }, (_, at) => makeChain(`order-${at}`, 10)).flat());
  const barrier = new Barrier();
  const isPassed = async () =>
    barrier.isPassed((await readAccountingStatus(ledger.store, ledger.now * 1000)).partitions);
  for (let cycle = 0; !(await isPassed()); cycle++)
    await ledger.accountants[cycle % ledger.accountants.length].work(ledger.now * 1000);
  expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 20, inferred: 0, attempts: 400 });
});
