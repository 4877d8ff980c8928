// A real store in this process. The test runs its accountants and sets its clock.

import { rmSync } from "node:fs";
import { inject, onTestFinished } from "vitest";
import { Accountant } from "../../collector/accountant/accountant";
import { DEFERRAL_LIMITS } from "../../collector/accountant/large-groups";
import { Receiver } from "../../collector/receiver/receiver";
import { LedgerWriterThread } from "../../collector/writer/writer-thread";
import { DEFAULT_RULES } from "../../lib/ledger/rules/counting-rules";
import { readAccountingStatus } from "../../lib/store/accounting-status";
import { LedgerWriter } from "../../lib/store/ledger-writer";
import { claimStore, openStore } from "../../lib/store/open";
import { toProtobuf } from "./ledger";
import { ask, newDatabase } from "./postgres";
import { scratchDirectory } from "./product";
import { T0 } from "./spans";

/** These sizes are small enough that a few hundred spans close epochs, take several passes and create rollups. */
const TINY = {
  pass: 16,
  cycleMs: 1,
  epochKeys: 40,
  filterSpans: 20,
  deferral: { spans: 4, pauseMs: 8, msPerSpan: 15 },
  attemptsPerRollup: 24,
};

export const QUICK = {
  pass: 4096,
  cycleMs: 300,
  epochKeys: 2 ** 16,
  filterSpans: 5000,
  deferral: DEFERRAL_LIMITS,
  attemptsPerRollup: 24,
};

export class TestLedger {
  /** Epoch milliseconds. */
  now = T0 + 60_000;

  constructor({ tuning = TINY, directory = scratchDirectory(), threaded = false, dump = "", ...rules } = {}) {
    Object.assign(this, { tuning, directory, threaded, dump, rules });
  }

  /** On PostgreSQL the store has three partitions. */
  static async open(...options) {
    const ledger = new this(...options);
    const server = inject("postgres");
    ledger.where = { data: ledger.directory, ...(server && { database: await newDatabase(server), partitions: 3 }) };
    if (ledger.dump) await ask(ledger.where.database, ledger.dump);
    await ledger.#open(ledger.rules);
    onTestFinished(async () => {
      await ledger.#close();
      rmSync(ledger.directory, { recursive: true });
      if (server) await ask(server, `DROP DATABASE ${new URL(ledger.where.database).pathname.slice(1)} (FORCE)`);
    });
    return ledger;
  }

  async #open(rules, afresh = false) {
    this.rules = { ...DEFAULT_RULES, ...rules };
    this.claim = await claimStore(this.where);
    const location = await this.claim.prepare(this.rules, afresh);
    this.store = await openStore(location);
    this.writerThread =
      this.threaded && !this.where.database ? new LedgerWriterThread(location, this.store.partitions[0]) : undefined;
    await this.claim.dropOtherLedgers();
    this.receiver = new Receiver(this.store, this.rules, Infinity);
    this.accountants = this.store.partitions.map(
      (_, index) =>
        new Accountant(
          this.store,
          index,
          this.rules,
          new LedgerWriter(this.store, index, this.writerThread, this.tuning),
          this.tuning,
        ),
    );
  }

  async #close() {
    await this.receiver.close();
    await this.writerThread?.close();
    await this.store.close();
    await this.claim.release();
  }

  async restart(rules = this.rules) {
    await this.#close();
    await this.#open(rules);
  }

  async rebuild() {
    await this.#close();
    await this.#open(this.rules, true);
  }

  send(spans) {
    return this.receiver.export("traces", toProtobuf(spans), "protobuf");
  }

  async settle() {
    do for (const accountant of this.accountants) await accountant.work(this.now * 1000);
    while ((await readAccountingStatus(this.store, this.now * 1000)).backlog > 0);
  }

  async take(...traces) {
    await this.send(traces.flat());
    await this.settle();
    return this;
  }
}
