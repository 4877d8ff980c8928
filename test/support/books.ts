// A real store in this process, with its accountants driven by the test and its clock in the test's hands.

import { rmSync } from "node:fs";
import { inject, onTestFinished } from "vitest";
import { Accountant } from "../../collector/accountant/accountant";
import { PATIENCE } from "../../collector/accountant/giants";
import { clerkOf } from "../../collector/clerk/clerk";
import { ClerkThread } from "../../collector/clerk/clerk-thread";
import { Receiver } from "../../collector/receiver/receiver";
import { DEFAULT_RULES } from "../../lib/ledger/rules";
import { standingOf } from "../../lib/store/backlog";
import { claim, openStore } from "../../lib/store/place";
import { protobufOf } from "./ledger";
import { ask, newDatabase } from "./postgres";
import { scratchDirectory } from "./product";
import { T0 } from "./spans";

/** Small enough that a few hundred spans close epochs, take several passes and make cells. */
const TINY = {
  pass: 16,
  turnMs: 1,
  epochKeys: 40,
  filterSpans: 20,
  patience: { spans: 4, pauseMs: 8, msPerSpan: 15 },
  attemptsPerCell: 24,
};

export const QUICK = {
  pass: 4096,
  turnMs: 300,
  epochKeys: 2 ** 16,
  filterSpans: 5000,
  patience: PATIENCE,
  attemptsPerCell: 24,
};

export class Books {
  /** Epoch milliseconds. */
  now = T0 + 60_000;

  constructor({ tuning = TINY, directory = scratchDirectory(), threaded = false, dump = "", ...rules } = {}) {
    Object.assign(this, { tuning, directory, threaded, dump, rules });
  }

  /** On PostgreSQL it has three partitions. */
  static async open(...given) {
    const books = new this(...given);
    const server = inject("postgres");
    books.where = { data: books.directory, ...(server && { database: await newDatabase(server), partitions: 3 }) };
    if (books.dump) await ask(books.where.database, books.dump);
    await books.#open(books.rules);
    onTestFinished(async () => {
      await books.#close();
      rmSync(books.directory, { recursive: true });
      if (server) await ask(server, `DROP DATABASE ${new URL(books.where.database).pathname.slice(1)} (FORCE)`);
    });
    return books;
  }

  async #open(rules, afresh = false) {
    this.rules = { ...DEFAULT_RULES, ...rules };
    this.claim = await claim(this.where);
    const location = await this.claim.prepare(this.rules, afresh);
    this.store = await openStore(location);
    this.clerk =
      this.threaded && !this.where.database ? new ClerkThread(location, this.store.partitions[0]) : undefined;
    await this.claim.dropOtherLedgers();
    this.receiver = new Receiver(this.store, this.rules, Infinity);
    this.accountants = this.store.partitions.map(
      (partition, index) =>
        new Accountant(
          this.store,
          index,
          this.rules,
          this.clerk ?? clerkOf(partition, this.tuning.attemptsPerCell, this.tuning.largestCellBytes),
          this.tuning,
        ),
    );
  }

  async #close() {
    await this.receiver.close();
    await this.clerk?.close();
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
