// A real store in this process, with its accountants driven by the test and its clock in the test's hands.
import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Accountant } from "../../collector/accountant/accountant";
import { Receiver } from "../../collector/receiver/receiver";
import { DEFAULT_RULES } from "../../lib/ledger/rules";
import { standingOf } from "../../lib/store/backlog";
import { DataDirectory, openStore } from "../../lib/store/sqlite/directory";
import { protobufOf } from "./ledger";
import { scratchDirectory } from "./product";
import { T0 } from "./spans";

/** Small enough that a few hundred spans close epochs, take several passes and make cells. */
export const TINY = { pass: 16, turnMs: 1, epochKeys: 40, attemptsPerCell: 24 };

export const QUICK = { pass: 4096, turnMs: 300, epochKeys: 2 ** 16, attemptsPerCell: 24 };

export class Books {
  /** Epoch milliseconds. */
  now = T0 + 60_000;

  constructor({ partitions = 1, tuning = TINY, directory = scratchDirectory(), ...rules } = {}) {
    Object.assign(this, { partitions, tuning, directory });
    this.#open(rules);
    onTestFinished(async () => {
      await this.#close();
      rmSync(this.directory, { recursive: true });
    });
  }

  #open(rules) {
    this.rules = { ...DEFAULT_RULES, ...rules };
    this.claim = new DataDirectory(this.directory);
    this.store = openStore(this.claim.prepare(this.rules, { partitions: this.partitions }).location);
    this.claim.dropOtherLedgers();
    this.receiver = new Receiver(this.store, this.rules, Infinity);
    this.accountants = this.store.partitions.map(
      (_, index) => new Accountant(this.store, index, this.rules, this.tuning),
    );
  }

  async #close() {
    await this.receiver.close();
    await this.store.close();
    this.claim.release();
  }

  async restart(rules = this.rules) {
    await this.#close();
    this.#open(rules);
  }

  send(spans) {
    return this.receiver.export("traces", protobufOf(spans), "protobuf");
  }

  async settle() {
    do for (const accountant of this.accountants) await accountant.work(this.now * 1000);
    while ((await standingOf(this.store, this.now * 1000)).backlog > 0);
  }

  async take(...traces) {
    await this.send(traces.flat());
    await this.settle();
    return this;
  }
}
