import { vi } from "vitest";
import { NOTICE_MS, planRetention } from "../../lib/retention/plan";
import { standingOf } from "../../lib/store/backlog";
import { Desk } from "./desk";

/** A store whose retention is driven by the test, under a faked Date. */
export class Retained extends Desk {
  at(time) {
    this.now = Math.round(time);
    vi.setSystemTime(this.now);
    return this;
  }

  /** Until there is nothing left to do. `between` is called between any two commits. */
  async retain(between = async () => {}) {
    for (let busy = true; busy; ) {
      await this.settle();
      busy = await planRetention(this.at(this.now + NOTICE_MS), this.now);
      while ((await standingOf(this.store, this.now * 1000)).ordered.includes(true)) {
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
