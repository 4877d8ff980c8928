// The whole product, against a stand-in for the service.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { eventually, UNWATCHED, watchSource } from "../support/operator";
import { lacksProgram } from "../support/servers";
import { startServiceBus } from "../support/service-bus";

// The product gets the environment that this process had when its support files were imported.
const certificate = await vi.hoisted(async () => {
  const [{ mkdtempSync }, { tmpdir }] = await Promise.all([import("node:fs"), import("node:os")]);
  const directory = mkdtempSync(`${tmpdir()}/goodput-test-`);
  process.env.NODE_EXTRA_CA_CERTS = `${directory}/cert.pem`;
  return { directory, cert: `${directory}/cert.pem`, key: `${directory}/key.pem` };
});
afterAll(() => rmSync(certificate.directory, { recursive: true }));

describe.skipIf(lacksProgram("openssl"))("a Service Bus queue", () => {
  beforeAll(() => {
    const made = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...made.split(" "), "-out", certificate.cert, "-keyout", certificate.key], {
      stdio: "ignore",
    });
  });

  async function open(count, rights, source = {}) {
    const bus = await startServiceBus("orders", certificate);
    for (let number = 1n; number <= count; number++) bus.queue.addDead({}, 10n * number);
    const connectionString = bus.connectAs(rights);
    const operator = await watchSource({ type: "service-bus", queue: "orders", connectionString, ...source });
    await operator.sees({ depth: count, queues: [{ source: { depth: count, failure: null } }] });
    return { ...bus, operator };
  }

  test("is watched with only Listen, through late deaths, removals and a lost connection", async () => {
    const { queue, disconnect, operator } = await open(3, "Listen");
    disconnect();
    queue.addDead({}, 5n);
    queue.dead.shift();
    await operator.sees({ depth: 4, queues: [{ source: { depth: 3, failure: null } }] });
    await eventually(async () =>
      expect((await operator.list()).map(({ messageId, place }) => `${messageId} ${place}`).sort()).toEqual([
        "m10 gone",
        "m20 broker",
        "m30 broker",
        "m5 broker",
      ]),
    );
  });

  test("is replayed with Listen and Send, past a locked message and more than 2,048 others", async () => {
    const source = { duplicateDetection: false, pollSeconds: 5, replay: { maxPerSecond: 100_000 } };
    const { queue, operator } = await open(2200, "Listen-Send", source);
    queue.dead[0].lockedUntil = Date.now() + 600_000;
    await operator.dlq(...UNWATCHED);
    expect(await operator.dlq("start", "1", "--wait")).toContain("has probably locked it");
    await operator.seesReplay(1, { replay: { state: "finished" }, counts: { sent: 2199, skipped: 1, doubt: 0 } });
    expect([queue.arrived.length, new Set(queue.arrived.map((each) => each.message_id)).size]).toEqual([2199, 2199]);
    expect(queue.dead).toMatchObject([{ sequence: 10n, deliveries: 0 }]);
  });

  test("with Manage, Goodput learns of duplicate detection, and knows a renamed message that dies again", async () => {
    const { queue, operator } = await open(1, "Manage");
    queue.duplicateDetection = true;
    await operator.dlq(...UNWATCHED);
    await operator.dlq("start", "1", "--wait");
    expect(queue.arrived).toMatchObject([{ message_id: expect.stringMatching(/^m10-/) }]);
    queue.addDead(queue.arrived[0]);
    await operator.seesReplay(1, { counts: { died: 1 } });
    await operator.sees({ depth: 1, upTo: 2 });
  });

  test("without Manage or the setting, a replay stops before it sends or locks anything", async () => {
    const { queue, operator } = await open(2, "Listen-Send");
    await operator.dlq(...UNWATCHED);
    expect(await operator.dlq("start", "1", "--wait")).toMatch(/Set duplicateDetection to true or false.*\n2 waiting/);
    expect([queue.arrived, queue.dead.map(({ deliveries }) => deliveries)]).toEqual([[], [0, 0]]);
  });
});
