// Kafka's own Java clients write every record that Goodput reads here, and read every record that it sends.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect, sourceSchema } from "../../lib/brokers";
import { LeftOutError, NotSentError } from "../../lib/brokers/broker";
import { readBatches } from "../../lib/dead-letters/ingest/poll";
import { type KafkaBroker, lacksKafka, startKafkaBroker } from "../support/kafka/broker";
import { startJavaClient } from "../support/kafka/java-client";
import { startKafkaProxy } from "../support/kafka/proxy";
import { eventually, UNWATCHED, watchSource } from "../support/operator";
import { scratchDirectory } from "../support/product";
import { Random } from "../support/random";
import { freePort } from "../support/servers";

// The product trusts the broker's certificate, and this process does not.
const CERTIFICATE = await vi.hoisted(async () => {
  process.env.NODE_EXTRA_CA_CERTS = `${(await import("node:os")).tmpdir()}/goodput-test-kafka-${process.pid}.pem`;
  return process.env.NODE_EXTRA_CA_CERTS;
});
const PASSWORD = "s3cret-of-the-broker";
const COMPRESSIONS = ["none", "gzip", "snappy", "lz4", "zstd"];

let kafka: KafkaBroker;
let java: Awaited<ReturnType<typeof startJavaClient>>;
let proxy: Awaited<ReturnType<typeof startKafkaProxy>>;
let [saslUrl, tlsUrl] = ["", ""];

async function startCluster() {
  const home = scratchDirectory();
  const store = ["-alias", "kafka", "-keystore", join(home, "keys.p12"), "-storepass", PASSWORD];
  execFileSync(
    "keytool",
    ["-genkeypair", "-keyalg", "EC", "-dname", "CN=kafka", "-ext", "san=ip:127.0.0.1", ...store],
    {
      stdio: "ignore",
    },
  );
  execFileSync("keytool", ["-exportcert", "-rfc", "-file", CERTIFICATE, ...store], { stdio: "ignore" });
  const [sasl, tls, proxied] = [await freePort(), await freePort(), await freePort()];
  [saslUrl, tlsUrl, proxy] = [`127.0.0.1:${sasl}`, `127.0.0.1:${tls}`, await startKafkaProxy(proxied)];
  const users = ["ana", "reader", "looker"].map((user) => `user_${user}="${PASSWORD}"`).join(" ");
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required ${users};`;
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  kafka = await startKafkaBroker({
    listeners: {
      SASL: { protocol: "SASL_PLAINTEXT", port: sasl },
      TLS: { protocol: "SASL_SSL", port: tls },
      PROXIED: { protocol: "PLAINTEXT", port: proxied, advertisedPort: proxy.port },
    },
    settings: {
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "super.users": "User:ANONYMOUS",
      "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
      "listener.name.sasl.plain.sasl.jaas.config": plain,
      "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
      "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
      "listener.name.tls.sasl.enabled.mechanisms": "PLAIN",
      "listener.name.tls.plain.sasl.jaas.config": plain,
      "ssl.keystore.location": join(home, "keys.p12"),
      "ssl.keystore.password": PASSWORD,
      "log.cleaner.backoff.ms": 100,
      "quota.window.num": 2,
    },
  });
  java = await startJavaClient(kafka.url);
  for (const mechanism of ["SCRAM-SHA-256", "SCRAM-SHA-512"])
    await java.ask("password", { user: "ana", mechanism, password: PASSWORD });
  return () => {
    for (const path of [home, CERTIFICATE]) rmSync(path, { recursive: true });
  };
}

async function open(queue, more = {}) {
  const broker = await connect(sourceSchema.parse({ type: "kafka", brokers: kafka.url, queue, ...more }));
  onTestFinished(() => broker.close());
  return broker;
}

const signIn = (username, mechanism = "plain", password = PASSWORD) => ({
  brokers: saslUrl,
  sasl: { mechanism, username, password },
});

async function read(broker, purpose = "poll") {
  const messages = [];
  for await (const [batch] of readBatches(broker, purpose)) messages.push(...batch);
  return messages;
}

const readBodies = async (broker, purpose = "poll") =>
  (await read(broker, purpose)).map(({ message }) => message.body.toString("latin1"));
const readValues = async (topic) => (await java.read(topic)).map(({ value }) => value);
const toRecords = (...values) => values.map((value) => ({ value }));
const count = (length, make) => Array.from({ length }, (_, at) => make(at));

/** The headers that Spring Kafka adds to a dead letter. */
const diedIn = (topic, partition = 0) => [
  ["kafka_dlt-original-topic", topic],
  ["kafka_dlt-original-partition", String.fromCharCode(0, 0, 0, partition)],
  ["kafka_dlt-exception-message", "deadlock"],
];

const toOriginal = (value, key = "k") => ({
  key: key === null ? null : Buffer.from(key),
  value: Buffer.from(value, "latin1"),
  headers: [],
});

/** Publishes all the originals at once, after the same round trip as in the store. */
const replay = (broker, topic, messages, added = {}) =>
  Promise.all(messages.map(({ original }) => broker.publish(topic, deserialize(serialize(original)), added)));

function describeEnding(publishing) {
  const describeFailure = (error) =>
    `${error instanceof LeftOutError ? "left out" : error instanceof NotSentError ? "not sent" : "in doubt"}: ${error.message}`;
  return publishing.then(() => "sent", describeFailure);
}

describe.skipIf(lacksKafka())("Kafka", () => {
  beforeAll(startCluster, 300_000);
  afterAll(() => Promise.all([java?.stop(), kafka?.stop(), proxy?.stop()]));

  describe("reading", () => {
    test.each(COMPRESSIONS)("records that Java compressed with %s are read whole", async (compression) => {
      const [topic, random] = [`packed-${compression}`, new Random(1)];
      await java.create(topic);
      // The large values span several blocks of each format, and together more than one fetch.
      const values = [
        ...count(1500, (at) => `order ${at}`),
        "long ".repeat(150_000),
        ...count(3, () => random.bytes(300_000).toString("latin1")),
      ];
      await java.send(topic, toRecords(...values), { "compression.type": compression, "batch.size": 200_000 });
      const bodies = await readBodies(await open(topic));
      expect([bodies.length, bodies.filter((body, at) => body !== values[at]).length]).toEqual([1504, 0]);
    });

    test("a poll returns only new records, and returns again those whose reading was cut short", async () => {
      await java.create("polled", 3);
      const broker = await open("polled");
      expect(await read(broker)).toEqual([]);
      await java.send("polled", [{ partition: 2, value: "a" }]);
      const reader = await broker.open("poll");
      expect(await reader.read()).toHaveLength(1);
      await reader.close();
      expect(await readBodies(broker)).toEqual(["a"]);
      await java.send("polled", [{ partition: 2, value: "b" }]);
      expect([await readBodies(broker), await readBodies(broker)]).toEqual([["b"], []]);
      expect(await readBodies(broker, "pick")).toEqual(["a", "b"]);
    });

    test("an open transaction holds back its partition until it ends, and an aborted record is no dead letter", async () => {
      await java.create("pending");
      const [broker, producer] = [await open("pending"), { "transactional.id": "one" }];
      await java.send("pending", toRecords("before"));
      await java.ask("begin", { producer });
      await java.send("pending", toRecords("committed"), producer);
      await java.send("pending", toRecords("behind"));
      expect([await readBodies(broker), await readBodies(broker)]).toEqual([["before"], []]);
      await java.ask("commit", { producer });
      await java.ask("begin", { producer });
      await java.send("pending", toRecords("aborted"), producer);
      await java.ask("abort", { producer });
      // This returns only after the abort's marker has been written.
      await java.ask("begin", { producer });
      await java.send("polled", toRecords("elsewhere"), producer);
      await java.ask("commit", { producer });
      expect([await readBodies(broker), await readBodies(broker)]).toEqual([["committed", "behind"], []]);
      expect(await broker.inspect()).toEqual({ depth: 3 });
    });

    test("among interleaved transactions, polls at any moment find exactly the committed records", async () => {
      await java.create("mixed", 2);
      const [broker, random] = [await open("mixed"), new Random(7)];
      const writers = count(3, (at) => ({ producer: { "transactional.id": `writer-${at}` }, sent: [] }));
      const [committed, polled] = [[], []];
      async function end({ producer, sent }, commits) {
        await java.ask(commits ? "commit" : "abort", { producer });
        committed.push(...sent.splice(0).filter(() => commits));
      }
      for (let step = 0; step < 80; step++) {
        const writer = random.pick(writers);
        if (writer.sent.length === 0) await java.ask("begin", { producer: writer.producer });
        // The padding makes some transactions span several fetches.
        const record = { partition: random.below(2), key: "x".repeat(random.below(100_000)), value: `v${step}` };
        await java.send("mixed", [record], writer.producer);
        writer.sent.push(record.value);
        if (random.chance(0.4)) await end(writer, random.chance(0.5));
        if (random.chance(0.3)) polled.push(...(await readBodies(broker)));
      }
      for (const writer of writers) if (writer.sent.length > 0) await end(writer, true);
      expect(committed.length).toSatisfy((length) => length > 20 && length < 60);
      await eventually(async () => {
        polled.push(...(await readBodies(broker)));
        expect(polled.toSorted()).toEqual(committed.toSorted());
        expect(await broker.inspect()).toEqual({ depth: committed.length });
      });
      expect((await readBodies(broker, "pick")).sort()).toEqual(committed.sort());
    });

    test("a compacted topic is read across its gaps, and a tombstone is replayed as a tombstone", async () => {
      const config = { "cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0 };
      await java.create("compacted", 1, config);
      const now = Date.now();
      const entries = [..."abacbc"].map((key, at) => ({ key, value: at === 4 ? null : `v${at}`, timestamp: now }));
      await java.send("compacted", entries);
      // A later record starts a new segment, so that the first can be compacted.
      await java.send("compacted", [{ key: "d", value: "v6", timestamp: now + 10 }]);
      await eventually(async () => expect(await readValues("compacted")).toEqual(["v2", null, "v5", "v6"]));
      const broker = await open("compacted");
      const messages = await read(broker);
      expect(messages.map(({ message }) => message.stamp[2])).toEqual(["2", "4", "5", "6"]);
      expect(await broker.inspect()).toEqual({ depth: 4 });
      await java.create("uncompacted");
      await replay(broker, "uncompacted", messages);
      expect(await readValues("uncompacted")).toEqual(["v2", null, "v5", "v6"]);
    });

    test("reading goes on after the records that retention deletes meanwhile", async () => {
      await java.create("expiring");
      await java.send("expiring", toRecords(...count(4, (at) => String(at).repeat(400_000))));
      const broker = await open("expiring");
      const reader = await broker.open("poll");
      const readOffsets = async () => (await reader.read()).map(({ message }) => message.stamp[2]);
      expect(await readOffsets()).toEqual(["0"]);
      await java.ask("expire", { topic: "expiring", before: 3 });
      expect([await readOffsets(), await readOffsets(), await broker.inspect()]).toEqual([["3"], [], { depth: 1 }]);
    });

    test("a topic that is deleted is reported and not created, and is read from its start once it is back", async () => {
      await java.create("recreated");
      await java.send("recreated", toRecords("old"));
      const broker = await open("recreated");
      await read(broker);
      await java.ask("delete", { topic: "recreated" });
      await eventually(() => expect(broker.inspect()).rejects.toThrow("Unknown topic recreated"));
      await java.create("recreated");
      await java.send("recreated", toRecords("new", "newer"));
      expect(await readBodies(broker)).toEqual(["new", "newer"]);
    });

    test.each(["CreateTime", "LogAppendTime"])("a record has the time that Java reads, under %s", async (type) => {
      await java.create(type, 1, { "message.timestamp.type": type });
      const timestamp = Date.now() - 60_000;
      await java.send(type, [
        { value: "a", timestamp },
        { value: "b", timestamp: timestamp - 5 },
      ]);
      const times = (await read(await open(type))).map(({ message }) => message.time.at);
      expect(times).toEqual((await java.read(type)).map((record) => record.timestamp));
    });
  });

  describe("replaying", () => {
    test("headers keep their order, repeats, bytes and null values, apart from those of the failure", async () => {
      await java.create("headed");
      await java.create("headed-dlt");
      const own = [
        ["hop", "1"],
        ["9", "\x00\xff\xfe"],
        ["none", null],
        ["hop", "2"],
        ["", ""],
        ["", null],
        ["__proto__", "x"],
        ["größe", ""],
      ];
      const headers = [...own.slice(0, 2), ...diedIn("headed"), ["goodput.replay_of", "1"], ...own.slice(2)];
      await java.send("headed-dlt", [
        { key: "\xff", value: "\x00\xfe", headers },
        { key: "", value: "" },
        { key: null, value: null },
      ]);
      const broker = await open("headed-dlt");
      await replay(broker, "headed", await read(broker), { "goodput.replay_of": "2" });
      const added = ["goodput.replay_of", "2"];
      expect(await java.read("headed")).toMatchObject([
        { key: "\xff", value: "\x00\xfe", headers: [...own, added] },
        { key: "", value: "", headers: [added] },
        { key: null, value: null, headers: [added] },
      ]);
    });

    test("a record goes back to its partition, or else to the one that Java chooses for its key", async () => {
      await Promise.all(["six", "other"].map((topic) => java.create(topic, 6)));
      await java.create("six-dlt");
      const random = new Random(3);
      const keys = count(60, (at) => random.bytes(20).toString("latin1", 0, at % 21));
      const byJava = await java.send(
        "other",
        keys.map((key) => ({ key })),
      );
      // Partitions 6 and 7 do not exist, and the last records name no partition.
      const records = keys.map((key, at) => ({ key, value: "v", headers: at < 50 ? diedIn("six", at % 8) : [] }));
      await java.send("six-dlt", records);
      const broker = await open("six-dlt");
      const messages = await read(broker);
      const toPartitions = (ids) => ids.map((id) => Number(id.split(":")[0]));
      const ids = await replay(broker, "six", messages);
      expect(toPartitions(ids)).toEqual(byJava.map((chosen, at) => (at < 50 && at % 8 < 6 ? at % 8 : chosen)));
      const stored = new Map(
        (await java.read("six")).map(({ partition, offset, key }) => [`${partition}:${offset}`, key]),
      );
      expect(ids.map((id) => stored.get(id))).toEqual(keys);
      expect(toPartitions(await replay(broker, "other", messages))).toEqual(byJava);
    });

    test("an original that Goodput 0.5.0 stored is replayed to its partition", async () => {
      await java.create("stored", 6);
      const stored =
        "/w9vIgNrZXlcCgFrIgV2YWx1ZVwKAgD/IgdoZWFkZXJzbyIYa2Fma2FfZGx0LW9yaWdpbmFsLXRvcGljXAoGc3RvcmVkIhxrYWZrYV9kbHQtb3JpZ2luYWwtcGFydGl0aW9uXAoEAAAAAyIDaG9wQQJcCgFhXAoBYiQAAiIEbm9uZTB7BHsD";
      await (await open("stored")).publish("stored", deserialize(Buffer.from(stored, "base64")), {});
      const headers = [
        ["hop", "a"],
        ["hop", "b"],
        ["none", null],
      ];
      expect(await java.read("stored")).toMatchObject([{ partition: 3, key: "k", value: "\x00\xff", headers }]);
    });

    test("records arrive in the order of the calls, across batches and while others are being sent", async () => {
      await java.create("ordered", 2);
      const [broker, random, sends] = [await open("ordered"), new Random(5), []];
      for (let at = 0; at < 2000; at++) {
        sends.push(broker.publish("ordered", toOriginal(String(at).padEnd(random.below(4000))), {}));
        if (random.chance(0.003)) await new Promise((resolve) => setTimeout(resolve, 1));
      }
      await Promise.all(sends);
      expect((await readValues("ordered")).map(Number)).toEqual(count(2000, (at) => at));
    });

    test("a record that the topic refuses is left out, and the others of its batch arrive once and in order", async () => {
      await java.create("strict", 1, { "max.message.bytes": 2000, "cleanup.policy": "compact" });
      const broker = await open("strict");
      const [large, compressible] = [new Random(1).bytes(4000).toString("latin1"), "z".repeat(4000)];
      const originals = [
        toOriginal("a"),
        toOriginal(large),
        toOriginal("b", null),
        toOriginal(compressible),
        toOriginal("c"),
      ];
      expect(await Promise.all(originals.map((each) => describeEnding(broker.publish("strict", each, {}))))).toEqual([
        "sent",
        expect.stringMatching(/^left out: strict refused it: .*MESSAGE_TOO_LARGE/),
        expect.stringMatching(/^left out: strict refused it: .*without key.*INVALID_RECORD/),
        "sent",
        "sent",
      ]);
      expect(await readValues("strict")).toEqual(["a", compressible, "c"]);
    });

    test.each([
      ["missing", "Unknown topic missing"],
      ["no such name", "INVALID_TOPIC_EXCEPTION"],
      ["__transaction_state", "internal topics"],
    ])("nothing is in doubt after a send to the topic %s", async (topic, why) => {
      // Kafka creates its internal topic for the first transaction.
      await java.ask("begin", { producer: { "transactional.id": topic } });
      const ending = await describeEnding((await open("unread")).publish(topic, toOriginal("a"), {}));
      expect(ending).toMatch(new RegExp(`^not sent: nothing can be sent to ${topic}: .*${why}`));
    });

    test("a batch whose confirmation is lost is in doubt and is not sent again, and no later one overtakes it", async () => {
      await java.create("doubted");
      const broker = await open("doubted", { brokers: `127.0.0.1:${proxy.port}` });
      const publish = (value) => describeEnding(broker.publish("doubted", toOriginal(value.padEnd(200_000)), {}));
      let late: Promise<string>;
      proxy.loseNextConfirmation(() => {
        late = publish("d");
      });
      const endings = [...(await Promise.all(["a", "b", "c"].map(publish))), await late, await publish("e")];
      expect(endings.map((ending) => ending.split(":")[0])).toEqual([
        "in doubt",
        "in doubt",
        "not sent",
        "not sent",
        "sent",
      ]);
      expect((await readValues("doubted")).map((value) => value.trim())).toEqual(["a", "b", "e"]);
    });
  });

  describe("access", () => {
    beforeAll(async () => {
      for (const topic of ["guarded", "guarded-dlt"]) await java.create(topic);
      await java.send("guarded-dlt", toRecords("a"));
      for (const [user, operation, topic] of [
        ["reader", "READ", "guarded-dlt"],
        ["looker", "DESCRIBE", "guarded-dlt"],
        ["looker", "DESCRIBE", "guarded"],
        ["ana", "READ", "guarded-dlt"],
        ["ana", "WRITE", "guarded"],
      ])
        await java.ask("allow", { user, operation, topic });
      const broker = await connect(sourceSchema.parse({ type: "kafka", queue: "guarded-dlt", ...signIn("ana") }));
      await eventually(() => broker.publish("guarded", toOriginal("the rights apply"), {}));
      await broker.close();
    });

    test.each(["plain", "scram-sha-256", "scram-sha-512"])(
      "with %s, Read on the dead-letter topic and Write on the source topic are enough",
      async (mechanism) => {
        const broker = await open("guarded-dlt", signIn("ana", mechanism));
        const [id] = await replay(broker, "guarded", await read(broker));
        const last = (await java.read("guarded")).at(-1);
        expect([`0:${last.offset}`, last.value]).toEqual([id, "a"]);

        const refused = await open("guarded-dlt", signIn("ana", mechanism, "a-wrong-password"));
        const { message } = await refused.inspect().catch((error) => error);
        expect(message).toMatch(/^guarded-dlt cannot be read: Authentication failed.*SASL_AUTHENTICATION_FAILED/);
        expect(message).not.toContain("a-wrong-password");
        expect(await describeEnding(refused.publish("guarded", toOriginal("b"), {}))).toMatch(/^not sent: .*SASL/);
      },
    );

    test("a missing right is named, and leaves nothing in doubt", async () => {
      for (const user of ["reader", "looker"]) {
        const broker = await open("guarded-dlt", signIn(user));
        const ending = await describeEnding(broker.publish("guarded", toOriginal("b"), {}));
        expect(ending).toMatch(/^not sent: nothing can be sent to guarded: .*TOPIC_AUTHORIZATION_FAILED/);
      }
      await expect(read(await open("guarded-dlt", signIn("looker")))).rejects.toThrow("TOPIC_AUTHORIZATION_FAILED");
    });

    test("a quota slows a poll down, and does not end it early", async () => {
      await java.ask("throttle", { user: "reader", bytesPerSecond: 1_000_000 });
      await java.ask("allow", { user: "reader", operation: "READ", topic: "throttled" });
      await java.create("throttled");
      await java.send("throttled", toRecords(...count(22, () => "x".repeat(100_000))));
      expect(await read(await open("throttled", signIn("reader")))).toHaveLength(22);
    });

    test("an untrusted certificate, or settings that do not match the listener, are named", async () => {
      const inspect = async (settings) => (await open("guarded-dlt", settings)).inspect();
      const secure = { ...signIn("ana"), brokers: tlsUrl };
      await Promise.all([
        expect(inspect({ ...secure, tls: true })).rejects.toThrow("self-signed certificate"),
        expect(inspect(secure)).rejects.toThrow("Check that `sasl` and `tls` match"),
        expect(inspect({ brokers: saslUrl })).rejects.toThrow("Check that `sasl` and `tls` match"),
      ]);
    });
  });

  describe("the whole product", () => {
    test("over TLS, it reads every compression and replays it, joins no group, and keeps the originals", async () => {
      await java.create("orders", 5);
      for (const topic of ["orders-dlt", "emptied"]) await java.create(topic);
      for (const topic of ["orders-dlt", "emptied"]) await java.ask("allow", { user: "ana", operation: "READ", topic });
      await java.ask("allow", { user: "ana", operation: "WRITE", topic: "orders" });
      const source = { type: "kafka", ...signIn("ana"), brokers: tlsUrl, tls: true, queue: "orders-dlt" };
      const operator = await watchSource(source);
      for (const [at, value] of COMPRESSIONS.entries()) {
        const headers = [...diedIn("orders", at), ["tenant", null]];
        await java.send("orders-dlt", [{ key: value, value, headers }], { "compression.type": value });
      }
      await operator.sees({ depth: 5, causes: [{ cause: "deadlock" }] });
      await operator.dlq(...UNWATCHED);
      expect(await operator.dlq("start", "1", "--wait")).toContain("5 sent");
      const names = ["tenant", "attempt.kind", "goodput.replay_of"];
      const received = (await java.read("orders")).sort((a, b) => a.partition - b.partition);
      expect(
        received.map(({ partition, value, headers }) => [partition, value, headers.map(([name]) => name)]),
      ).toEqual(COMPRESSIONS.map((value, at) => [at, value, names]));
      expect(await java.ask("groups")).toEqual([]);

      // An empty topic under the same name stands for one whose records have passed their retention.
      Object.assign(operator.config.deadLetters.sources[0], { name: "orders-dlt", queue: "emptied" });
      await operator.restart();
      await operator.dlq(...UNWATCHED);
      expect(await operator.dlq("start", "2", "--wait")).toContain("5 sent");
      expect((await java.read("orders")).map(({ partition, value }) => value === COMPRESSIONS[partition])).toEqual(
        count(10, () => true),
      );
    });

    test("when the broker is killed during a poll and a replay, no record is lost and none is sent twice", async () => {
      for (const topic of ["killed", "killed-dlt", "halfway"]) await java.create(topic);
      await java.send("halfway", toRecords(...count(3, (at) => String(at).repeat(400_000))));
      const halfway = await open("halfway");
      const reader = await halfway.open("poll");
      await reader.read();

      const values = count(60, (at) => `v${at}`);
      await java.send(
        "killed-dlt",
        values.map((value) => ({ key: value, value, headers: diedIn("killed") })),
      );
      const operator = await watchSource({ type: "kafka", brokers: `127.0.0.1:${proxy.port}`, queue: "killed-dlt" });
      await operator.sees({ depth: 60 });
      await operator.dlq(...UNWATCHED);
      proxy.loseNextConfirmation(kafka.kill);
      expect(await operator.dlq("start", "1", "--wait")).toContain("killed did not confirm a record");
      await expect(reader.read()).rejects.toThrow(/^halfway cannot be read: .*ECONNREFUSED/);
      expect(await describeEnding(halfway.publish("killed", toOriginal("lost"), {}))).toMatch(/^not sent/);
      await operator.sees({ queues: [{ source: { failure: expect.stringContaining("killed-dlt cannot be read") } }] });

      await kafka.restart();
      await eventually(() => halfway.inspect());
      expect((await readBodies(halfway)).map(([first]) => first)).toEqual(["1", "2"]);
      await operator.sees({ depth: 60, queues: [{ source: { failure: null } }] });
      const inDoubt = (await readValues("killed")).length;
      expect(await operator.dlq("resume", "1", "--wait")).toContain(`${60 - inDoubt} sent`);
      expect([inDoubt > 0, (await readValues("killed")).sort()]).toEqual([true, values.sort()]);
    }, 180_000);
  });
});
