import { afterEach, beforeEach, vi } from "vitest";
import { remember } from "../../lib/config/remembered";
import { configSchema } from "../../lib/config/schema";
import { queryOperations } from "../../lib/queries/operations/list";
import { RetentionPlanner } from "../../lib/retention/plan";
import { SEAL_DELAY_MS } from "../../lib/retention/steps";
import { Unpacker } from "../../lib/spans/unpacker";
import { readAccountingStatus } from "../../lib/store/accounting-status";
import { unpackBlock } from "../../lib/store/journal/blocks";
import { readSealing } from "../../lib/store/sealing/state";
import { charge, checkout, T0, trace } from "./spans";
import { TestApp } from "./test-app";

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** Call this at the top of a file whose tests use `Retained`. It returns an array that collects what retention logs. */
export function withFakedDate() {
  const log = [];
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ["Date"], now: T0 });
    log.length = 0;
    vi.spyOn(console, "error").mockImplementation((...parts) => log.push(parts.join(" ")));
  });
  afterEach(() => {
    vi.useRealTimers();
    vi.restoreAllMocks();
  });
  return log;
}

/** Builds a trace of two spans that starts `at` milliseconds after T0. */
export const orderAt = (id, at, how = 200, values = {}) =>
  trace(
    checkout([at, at + 20], { "operation.id": id, $error: how !== 200, ...values }, [charge([at + 1, at + 19], how)]),
  );

export const listOperationIds = async ({ store, now }) =>
  (await queryOperations(store, {}, { limit: 10_000 }, now)).operations.map(({ id }) => id).sort();

export async function storedSpans({ store }) {
  let count = 0;
  for (const { journal } of store.partitions)
    for (const block of await journal.after(0, 1e9)) new Unpacker().walk(unpackBlock(block), () => count++);
  return count;
}

/** A store whose retention is driven by the test, under a faked Date. */
export class RetentionTestApp extends TestApp {
  /** The running time that retention sees, in milliseconds. */
  uptime = 0;
  /** Tests skip days at a time, which retention would hold back. So by default an operator says "go ahead". */
  goesAhead = true;

  static async open(config = {}, options = {}) {
    const ledger = await TestApp.open.call(RetentionTestApp, config, options);
    await ledger.configure(config);
    return ledger;
  }

  configure(config) {
    this.config = configSchema.parse(config);
    return remember(this.store.records, this.config);
  }

  at(time) {
    this.now = Math.round(time);
    vi.setSystemTime(this.now);
    return this;
  }

  async step() {
    if (this.planned !== this.store)
      this.planner = new RetentionPlanner(this.store, this.destinations ?? [], () => this.uptime);
    this.planned = this.store;
    const moved = await this.planner.step(this.now);
    if (!this.goesAhead || !(await readSealing(this.store)).hold) return moved;
    await this.ask("goAhead", { actor: "on call" });
    return (await this.planner.step(this.now)) || moved;
  }

  /** Runs retention until there is nothing left to do. `between` is called between any two commits. */
  async retain(between = async () => {}) {
    for (let busy = true; busy; ) {
      await this.settle();
      busy = await this.at(this.now + SEAL_DELAY_MS).step();
      while ((await readAccountingStatus(this.store, this.now * 1000)).hasOrder.includes(true)) {
        busy = true;
        for (const index of this.accountants.keys()) {
          await this.accountants[index].work(this.now * 1000);
          await between();
        }
      }
    }
    while (await this.store.disk?.reclaim());
  }
}
