// One consumer's trial: orders fail and become dead letters, the faults are fixed, and Goodput replays what is safe.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { DeadLetterItem } from "../../lib/dead-letters/audit/list";
import { EXPORT_DELAY_MS } from "../../lib/queries/core/horizons";
import type { DeadLetter } from "../../lib/store/dead-letters/store";
import type { FoundStore } from "../../lib/store/location";
import { findStore, openStore } from "../../lib/store/open";
import { ask } from "../../test/support/postgres";
import { Product } from "../../test/support/product";
import { Random } from "../../test/support/random";
import { freePort } from "../../test/support/servers";
import type { TrialBroker } from "./brokers";
import { Catalog } from "./catalog";
import type { Delivery, JudgedLetter, TrialRecord } from "./check";
import type { Consumer } from "./consumers";
import { readBookings, startDatabase } from "./database";
import { chooseFirstFault } from "./faults";
import { type Kill, Killer } from "./kills";
import { type AuditRow, TrialOperator } from "./operator";
import { Programs } from "./programs";

export interface TrialSettings {
  seed: number;
  orders: number;
  /** How often each program is killed while orders die, and again while they are replayed. */
  kills: number;
  /** Breaks the rules on purpose, to show that the checks can fail. */
  control: boolean;
  transactionSpans: boolean;
  /** Goodput's data is kept here. */
  directory: string;
}

export interface TrialResult extends TrialRecord {
  judged: (JudgedLetter & AuditRow & { letter: DeadLetter })[];
  kills: Kill[];
  /** When each order was posted to the shop. The first order has the id 1. */
  postedAt: number[];
}

const ORDERS_PER_SECOND = 20;
/** The shop's users wait while this many orders have not reached the worker. */
const MOST_WAITING = 100;
/** A broker gives the messages of a dead worker to another within this time. */
const QUIET_MS = 20_000;
const LONGEST_WAIT_MS = 300_000;

/** Celery's body is a list whose first item lists the task's arguments. */
const readOrderId = (body: string): number => [JSON.parse(body)].flat(2)[0].id;

/** Whether the order was under way while Goodput or the worker was down, or in the last export period before that. */
export function mayHaveLostSpans(order: number, { kills, postedAt, deliveries, judgedAt }: TrialResult): boolean {
  const last = deliveries.findLast((each) => each.order === order && each.at < judgedAt);
  return kills.some(
    ({ victim, at, until }) =>
      victim !== "broker" && (postedAt[order - 1] as number) <= until && (last?.at ?? Infinity) >= at - EXPORT_DELAY_MS,
  );
}

export class Trial {
  readonly #goodput = new Product();
  readonly #catalog: Catalog;
  readonly #deliveries = new Map<string, Omit<Delivery, "booked">>();
  /** The orders that the broker has confirmed, and those that have reached a worker. */
  readonly #confirmed = new Set<number>();
  readonly #delivered = new Set<number>();
  readonly #postedAt: number[] = [];
  #lastDeliveryAt = 0;

  constructor(
    private readonly consumer: Consumer,
    private readonly settings: TrialSettings,
  ) {
    this.#catalog = new Catalog(settings.seed);
  }

  readonly #log = (text: string): void => console.error(`${new Date().toISOString()} ${this.consumer.name}: ${text}`);

  readonly #readLine = (line: string): void => {
    if (!line.startsWith("truth ")) return;
    const said = JSON.parse(line.slice("truth ".length));
    this.#deliveries.set(said.delivery, { ...this.#deliveries.get(said.delivery), ...said });
    if ("order" in said) this.#delivered.add(said.order);
    this.#lastDeliveryAt = Date.now();
  };

  async run(): Promise<TrialResult> {
    const { directory, seed, transactionSpans } = this.settings;
    rmSync(directory, { recursive: true, force: true });
    mkdirSync(join(directory, "broker"), { recursive: true });
    const [otlpPort, shopPort] = [await freePort(), await freePort()];
    const programs = new Programs(`http://127.0.0.1:${otlpPort}`, this.#readLine);
    const database = await startDatabase();
    process.once("exit", () => this.#goodput.child?.kill("SIGKILL"));
    try {
      const broker = await this.consumer.startBroker(programs, join(directory, "broker"));
      const source = { ...broker.source, pollSeconds: 10, replay: { canary: 20 } };
      const config = { sources: { default: "complete" }, deadLetters: { sources: [source] } };
      const serve = ["serve", "--data", join(directory, "goodput"), "--otlp-http-port", String(otlpPort)];
      const goodput = {
        start: async () => void (await this.#goodput.start(config, serve)),
        kill: async () => void (await this.#goodput.kill("SIGKILL")),
      };
      await goodput.start();
      const catalog = await this.#catalog.start();
      const settings = { broker: broker.url, database: database.url, catalog, shopPort, transactionSpans };
      const worker = await programs.start({ name: "worker", ...this.consumer.describe("worker", settings) });
      await programs.start({ name: "shop", ...this.consumer.describe("shop", settings) });
      const victims = { goodput, worker, broker: broker.program };
      const killer = new Killer(victims, this.#catalog, new Random(seed), this.#log);
      return await this.#play(broker, killer, database.url, `http://127.0.0.1:${shopPort}/orders`);
    } finally {
      await programs.stopAll();
      await this.#goodput.stop();
      await database.stop();
      this.#catalog.stop();
    }
  }

  async #play(broker: TrialBroker, killer: Killer, database: string, shop: string): Promise<TrialResult> {
    const { seed, kills, control } = this.settings;
    const operator = new TrialOperator(this.#goodput, broker.source.queue, this.#log);
    killer.plan(kills);
    let sending = true;
    const send = this.#sendOrders(shop, killer).finally(() => (sending = false));
    // The operator takes custody while orders are still dying, so that a kill can interrupt that too.
    for (; sending; await Promise.race([send, setTimeout(10_000)])) await operator.readQueue();
    await this.#waitUntilQuiet(killer);
    await operator.readQueue();

    this.#log("fixing the faults");
    this.#catalog.faulty = false;
    await operator.markCausesFixed();
    const judgedAt = Date.now();
    const judged = await this.#addOrders(await operator.readAudit());

    killer.plan(kills);
    await operator.replay(control ? "This run is a control." : null, (share) => killer.advance(share));
    await this.#waitUntilQuiet(killer);
    await operator.readQueue();

    this.#log("checking");
    const [audit, resolved] = [await this.#addOrders(await operator.readAudit()), await operator.list("resolved")];
    const all = await this.#addOrders([...(await operator.list()), ...resolved, ...(await operator.list("replaced"))]);
    await operator.returnOriginals();
    // This is what restoring an old backup would do.
    if (control) await ask(database, "DELETE FROM bookings WHERE order_id % 10 = 0");
    const booked = new Set(await readBookings(database));
    const orders = [...new Set([...this.#confirmed, ...this.#delivered])];
    const listOrders = (letters: { order: number }[]): number[] => letters.map(({ order }) => order);
    return {
      orders,
      invalid: orders.filter((order) => chooseFirstFault(seed, order) === "invalid input"),
      deliveries: [...this.#deliveries.values()]
        .map((each) => ({ ...each, booked: booked.has(each.delivery) }))
        .sort((a, b) => a.at - b.at),
      kills: killer.kills,
      postedAt: this.#postedAt,
      killedAt: killer.kills.filter(({ victim }) => victim !== "goodput").map(({ at }) => at),
      judged,
      judgedAt,
      replayed: all
        .flatMap(({ order, replay }) => (replay && replay.state !== "copy" ? { order, at: replay.at } : []))
        .sort((a, b) => a.at - b.at),
      calledDone: listOrders([
        ...all.filter(({ status }) => status === "resolved"),
        ...audit.filter(({ verdict }) => verdict === "already_done"),
      ]),
      open: listOrders(audit),
      originals: (await broker.readDeadLetters()).map(readOrderId),
    };
  }

  #countWaiting(): number {
    return [...this.#confirmed].filter((order) => !this.#delivered.has(order)).length;
  }

  /** An order that the shop does not confirm is not sent again, because it may be in the queue. */
  async #sendOrders(shop: string, killer: Killer): Promise<void> {
    const { seed, orders } = this.settings;
    const underWay = new Set<Promise<unknown>>();
    for (let id = 1; id <= orders; id++) {
      do await setTimeout(1000 / ORDERS_PER_SECOND);
      while (underWay.size + this.#countWaiting() >= MOST_WAITING || killer.isDown("broker"));
      this.#postedAt.push(Date.now());
      const body = JSON.stringify({ id, quantity: chooseFirstFault(seed, id) === "invalid input" ? 0 : 1 });
      const request: Promise<unknown> = fetch(shop, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      })
        .then((response) => response.text().then(() => response.ok && this.#confirmed.add(id)))
        .catch(() => {})
        .finally(() => underWay.delete(request));
      underWay.add(request);
      killer.advance(id / orders);
      if (id % 500 === 0) this.#log(`sent ${id} orders`);
    }
    await Promise.all(underWay);
  }

  /** An order that never reaches the worker ends the wait after some minutes, and then counts as lost. */
  async #waitUntilQuiet(killer: Killer): Promise<void> {
    await killer.finish();
    const since = Date.now();
    while (Date.now() - Math.max(since, this.#lastDeliveryAt) < (this.#countWaiting() ? LONGEST_WAIT_MS : QUIET_MS))
      await setTimeout(1000);
  }

  /** Reads the payloads from Goodput's store, because the API gives only one for each request. */
  async #addOrders<T extends AuditRow | DeadLetterItem>(
    rows: T[],
  ): Promise<(T & { order: number; letter: DeadLetter })[]> {
    const found = (await findStore({ data: join(this.settings.directory, "goodput") })) as FoundStore;
    const store = await openStore(found.location);
    const withOrders: (T & { order: number; letter: DeadLetter })[] = [];
    for (const row of rows) {
      const [letter] = (await store.deadLetters.letters([Number(row.id)])) as [DeadLetter];
      const content = await store.deadLetters.content(letter.id);
      withOrders.push({ ...row, letter, order: readOrderId(content?.payload as string) });
    }
    await store.close();
    return withOrders;
  }
}
