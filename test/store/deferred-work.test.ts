import { describe, expect, onTestFinished, test, vi } from "vitest";
import { queryHealth } from "../../lib/queries/core/health";
import { querySummary } from "../../lib/queries/core/summary";
import { Barrier, readAccountingStatus } from "../../lib/store/accounting-status";
import { charge, checkout, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

const order = (id, at) => trace(checkout([at, at + 9], { "operation.id": id }, [charge([at + 1, at + 8], 200)]));
const calls = (count) => Array.from({ length: count }, (_, at) => charge([at + 1, at + 2], 200));

describe.each([
  ["operation", () => Array.from({ length: 1000 }, (_, at) => order("large", at)).flat(), 1000],
  ["trace", () => trace(checkout([0, 20_000], { "operation.id": "large" }, calls(1999))), 1999],
])("a large %s that is still arriving", (_, buildSpans, attempts) => {
  async function workAfter(ledger, ms) {
    vi.advanceTimersByTime(ms);
    for (let hop = 0; hop < 2; hop++) for (const each of ledger.accountants) await each.work(ledger.now * 1000);
  }

  async function openWithDeferredWork() {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    const ledger = await TestLedger.open({ tuning: QUICK, threaded: true });
    const spans = buildSpans();
    await ledger.send(spans.slice(0, -2));
    for (let round = 0; round < 3; round++) await workAfter(ledger, QUICK.deferral.pauseMs);
    const before = await querySummary(ledger.store, {});
    await ledger.send([...spans.slice(-2), ...order("small", 5)]);
    await workAfter(ledger, 0);
    return { ledger, before };
  }

  test("holds up no other operation, is backlog, and outlasts a restart", async () => {
    const { ledger, before } = await openWithDeferredWork();
    expect(await querySummary(ledger.store, {})).toMatchObject({ demand: 2, attempts: before.attempts + 1 });
    expect((await queryHealth(ledger.store, ledger.now)).backlog).toBe(1);

    await ledger.restart();
    await ledger.settle();
    expect((await querySummary(ledger.store, {})).attempts).toBe(attempts + 1);
    expect((await queryHealth(ledger.store, ledger.now)).spans).toBe(2002);
  });

  test("is waited for by a barrier", async () => {
    const { ledger } = await openWithDeferredWork();
    const barrier = new Barrier();
    while (!barrier.isPassed((await readAccountingStatus(ledger.store, ledger.now * 1000)).partitions))
      await workAfter(ledger, 1);
    expect((await querySummary(ledger.store, {})).attempts).toBe(attempts + 1);
  });
});
