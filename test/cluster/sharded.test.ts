import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { lacksPostgres } from "../../scripts/postgres.js";
import { collectAnswers } from "../support/answers";
import { readCountedSpanIds } from "../support/counted";
import { randomSpans } from "../support/incident";
import { toProtobuf } from "../support/ledger";
import { addShards, ask, Postgres } from "../support/postgres";
import { Product } from "../support/product";
import { Random } from "../support/random";

test.skipIf(lacksPostgres())(
  "three collectors and two shards give one node's answers, through kills and a shard's crash",
  async () => {
    const servers = await Promise.all([1, 2, 3].map(() => new Postgres().start()));
    const [coordinator, ...shards] = servers;
    const database = await addShards(
      coordinator.url,
      shards.map(({ url }) => url),
    );
    const nodes = ["collector", "collector", "collector", "accountant", "accountant", "dashboard"].map((role) => {
      const node = new Product();
      return Object.assign(node, {
        begin: () => node.start(undefined, ["serve", "--database", database, "--role", role]),
      });
    });
    const single = new Product();
    onTestFinished(async () => {
      await Promise.all([...nodes, single].map((node) => node.stop()));
      await Promise.all(servers.map((server) => server.stop()));
    });
    // All nodes start at once, on a database with no tables.
    await Promise.all([single.start(), ...nodes.map((node) => node.begin())]);
    const [collectors, accountants, dashboard] = [nodes.slice(0, 3), nodes.slice(3, 5), nodes[5]];

    const random = new Random(8);
    const spans = random.shuffled(randomSpans(random, 6000, 600_000));
    const requests = Array.from({ length: Math.ceil(spans.length / 50) }, (_, at) =>
      toProtobuf(spans.slice(50 * at, 50 * at + 50)),
    );
    const faults = [
      () => collectors[0].kill("SIGKILL").then(collectors[0].begin),
      () =>
        accountants[0]
          .kill("SIGKILL")
          .then(() => setTimeout(1500))
          .then(accountants[0].begin),
      () =>
        shards[0]
          .crash()
          .then(() => setTimeout(1000))
          .then(() => shards[0].start()),
      () => accountants[1].kill("SIGKILL"),
    ];
    const statuses = new Set();
    const sender = async (queue, pauseMs) => {
      for (const request of queue) {
        for (let status = 0; status !== 200; await setTimeout(pauseMs)) {
          status = await random
            .pick(collectors)
            .send(request)
            .then(
              (response) => response.status,
              () => "no answer",
            );
          statuses.add(status);
        }
      }
    };
    for (const [at, fault] of faults.entries()) {
      const queue = requests.filter((_, index) => index % faults.length === at).values();
      await Promise.all([sender(queue, 40), sender(queue, 40), sender(queue, 40), setTimeout(600).then(fault)]);
    }
    for (const request of requests) await single.send(request);

    expect(statuses).toEqual(new Set([200, 503, "no answer"]));
    expect(await collectAnswers(dashboard)).toEqual(await collectAnswers(single));
    expect(await readCountedSpanIds({ database })).toEqual([...new Set(spans.map(({ span }) => span.spanId))].sort());
    const held = await Promise.all(
      shards.map(
        async ({ url }) =>
          (await ask(url, "SELECT count(*)::int FROM pg_tables WHERE tablename ~ '^(block|operation)_'"))[0][0],
      ),
    );
    expect([held, await ask(database, "SELECT count(DISTINCT part)::int FROM goodput.block")]).toEqual([[4, 4], [[4]]]);
  },
  240_000,
);
