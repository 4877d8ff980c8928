import { setImmediate, setTimeout } from "node:timers/promises";

import type { Rules } from "../../lib/ledger/rules";
import { type Location, openStore } from "../../lib/store/sqlite/directory";
import { runThread } from "../thread";
import { Accountant } from "./accountant";

export interface AccountantOptions {
  location: Location;
  rules: Rules;
}

const AFTER_FAILURE_MS = 1000;

await runThread(async ({ location, rules }: AccountantOptions) => {
  const store = openStore(location);
  const accountants = store.partitions.map((_, partition) => new Accountant(store, partition, rules));
  let running = true;

  async function round(): Promise<number> {
    try {
      const rests: number[] = [];
      for (const accountant of accountants) rests.push(await accountant.work(Date.now() * 1000));

      return Math.min(...rests);
    } catch (error) {
      store.faults.report("accounting is held up, and will be tried again", error);
      return AFTER_FAILURE_MS;
    }
  }

  const finished = (async () => {
    while (running) {
      const rest = await round();
      await (rest ? setTimeout(rest) : setImmediate());
    }
    await store.close();
  })();

  return {
    ready: true,
    stop() {
      running = false;
      return finished;
    },
  };
});
