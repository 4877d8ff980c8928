import { describe, expect, onTestFinished, test, vi } from "vitest";
import { health } from "../../lib/queries/health";
import { summary } from "../../lib/queries/summary";
import { Barrier, standingOf } from "../../lib/store/backlog";
import { Books, QUICK } from "../support/books";
import { charge, checkout, trace } from "../support/spans";

const order = (id, at) => trace(checkout([at, at + 9], { "operation.id": id }, [charge([at + 1, at + 8], 200)]));
const calls = (count) => Array.from({ length: count }, (_, at) => charge([at + 1, at + 2], 200));

describe.each([
  ["operation", () => Array.from({ length: 1000 }, (_, at) => order("giant", at)).flat(), 1000],
  ["trace", () => trace(checkout([0, 20_000], { "operation.id": "giant" }, calls(1999))), 1999],
])("a giant %s that is still arriving", (_, spansOf, attempts) => {
  async function workAfter(books, ms) {
    vi.advanceTimersByTime(ms);
    for (let hop = 0; hop < 2; hop++) for (const each of books.accountants) await each.work(books.now * 1000);
  }

  async function withLastPostponed() {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    const books = await Books.open({ tuning: QUICK, threaded: true });
    const spans = spansOf();
    await books.send(spans.slice(0, -2));
    for (let round = 0; round < 3; round++) await workAfter(books, QUICK.patience.pauseMs);
    const before = await summary(books.store, {});
    await books.send([...spans.slice(-2), ...order("small", 5)]);
    await workAfter(books, 0);
    return { books, before };
  }

  test("holds up no other operation, is backlog, and outlasts a restart", async () => {
    const { books, before } = await withLastPostponed();
    expect(await summary(books.store, {})).toMatchObject({ demand: 2, attempts: before.attempts + 1 });
    expect((await health(books.store, books.now)).backlog).toBe(1);

    await books.restart();
    await books.settle();
    expect((await summary(books.store, {})).attempts).toBe(attempts + 1);
    expect((await health(books.store, books.now)).spans).toBe(2002);
  });

  test("is waited for by a barrier", async () => {
    const { books } = await withLastPostponed();
    const barrier = new Barrier();
    while (!barrier.isPassed((await standingOf(books.store, books.now * 1000)).marks)) await workAfter(books, 1);
    expect((await summary(books.store, {})).attempts).toBe(attempts + 1);
  });
});
