import { expect, onTestFinished, test, vi } from "vitest";
import { LiveViews } from "../../lib/queries/core/live";

test("a view is computed once for all its clients, and not at all when it has none", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const views = new LiveViews();
  let computed = 0;
  const received = Array.from({ length: 20 }, () => []);
  const stops = received.map((own) =>
    views.listen(
      "overview",
      async () => ({ n: ++computed }),
      (_, data) => own.push(JSON.parse(data).n),
    ),
  );

  await vi.advanceTimersByTimeAsync(1500);
  expect(received).toEqual(received.map(() => [1, 2, 3]));
  for (const stop of stops) stop();
  await vi.advanceTimersByTimeAsync(5000);
  expect([computed, views.size]).toEqual([3, 0]);
});
