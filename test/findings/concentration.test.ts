import { expect, test } from "vitest";
import { queryDiagnosis } from "../../lib/findings/findings";
import { charge, checkout, handled, query, T0, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";
import { ONSET, traffic } from "../support/traffic";

const TO = 80_000;

async function diagnose(kind, orderAt) {
  const ledger = await (await TestLedger.open({ tuning: QUICK })).take(traffic(orderAt, { to: TO }));
  const { findings } = await queryDiagnosis(ledger, {}, T0 + 3_600_000);
  const found = findings.filter((finding) => finding.kind === kind);
  expect(found).toHaveLength(1);
  return found[0];
}

/** An order with one call. `delay` is time on the network, and a call that ends with an error's name is not answered. */
function pay({ t, id, random }, { how = 200, ms = 20, delay = 2, resource, call, tenant, own, beneath = [] }) {
  const end = t + ms * (0.8 + 0.4 * random.next());
  const answer = typeof how === "number" ? [handled([t + 1, end], how, { $resource: resource }, beneath)] : [];
  const values = { "operation.id": id, "operation.tenant": tenant, $error: how !== 200, $resource: own };
  return trace(
    checkout([t, end + delay], values, [charge([t, end + delay], how, { $resource: own, ...call }, answer)]),
  );
}

/** Six pods in three zones serve four tenants, whatever goes wrong. */
const fleet = (plant) => (at) => {
  const [pod, tenant] = [at.random.below(6), `tenant-${at.random.below(4)}`];
  const resource = {
    "k8s.pod.name": `payments-${pod}`,
    "service.instance.id": `id-${pod}`,
    "cloud.availability_zone": `zone-${pod % 3}`,
    "service.version": "1.0",
  };
  return pay(at, { resource, tenant, ...(at.faulty && plant({ pod, tenant, random: at.random })) });
};
const atAddress = (address) => ({ "peer.service": undefined, "server.address": address, "server.port": 80 });
const NOTHING = { concentratedBy: null, concentratedIn: null, deployedVersion: null };

test.each([
  ["k8s.pod.name", "payments-4", 1 / 6, ({ pod }) => pod === 4],
  ["cloud.availability_zone", "zone-1", 1 / 3, ({ pod }) => pod % 3 === 1],
  ["operation.tenant", "tenant-2", 1 / 4, ({ tenant }) => tenant === "tenant-2"],
])("failures in one %s name it", async (concentratedBy, concentratedIn, share, fails) => {
  const { action, evidence } = await diagnose(
    "dependency_failing",
    fleet((at) => fails(at) && { how: 500 }),
  );
  expect(evidence).toMatchObject({ concentratedBy, concentratedIn, concentratedShareOfBad: 1 });
  expect(Math.abs(evidence.concentratedShareOfAll - share)).toBeLessThan(0.07);
  expect(action).toMatch(
    new RegExp(`^In a sample, \\w+ ${concentratedIn} has all of the failed calls, but only about`),
  );
});

test.each([
  ["every pod", ({ random }) => random.chance(0.3)],
  ["two pods in different zones", ({ pod }) => pod < 2],
])("failures in %s name nothing", async (_, fails) => {
  const { action, evidence } = await diagnose(
    "dependency_failing",
    fleet((at) => fails(at) && { how: 500 }),
  );
  expect(evidence).toMatchObject(NOTHING);
  expect(action).toMatch(/^The failures begin in payments/);
});

test.each([
  ["its own time", { ms: 3000 }],
  ["the network", { delay: 3000 }],
])("a zone that is slow in %s is named", async (_, fault) => {
  const { action } = await diagnose(
    "dependency_slow",
    fleet(({ pod }) => pod % 3 === 2 && fault),
  );
  expect(action).toMatch(/^In a sample, zone zone-2 has all of the slow calls/);
});

test("a dead address is named, although the service's other addresses are other layers", async () => {
  const { service, evidence } = await diagnose("dependency_failing", (at) => {
    const pod = at.random.below(3);
    const how = at.faulty && pod === 1 ? "ECONNREFUSED" : 200;
    return pay(at, { how, call: atAddress(`10.0.0.${pod}`), resource: { "service.instance.id": `id-${pod}` } });
  });
  expect({ service, ...evidence }).toMatchObject({
    service: "payments",
    concentratedBy: "server.address",
    concentratedIn: "10.0.0.1:80",
  });
});

test.each([
  ["fails at one of its two names", ({ faulty }, name) => (faulty && name === "b" ? 500 : 200)],
  ["drops some calls unanswered", ({ faulty, random }) => (faulty && random.chance(0.4) ? "ECONNRESET" : 200)],
])("a service with one instance that %s names nothing", async (_, end) => {
  const { evidence } = await diagnose("dependency_failing", (at) => {
    const name = at.random.pick(["a", "a", "b"]);
    return pay(at, { how: end(at, name), call: atAddress(name), resource: { "service.instance.id": "only" } });
  });
  expect(evidence).toMatchObject(NOTHING);
});

test("a failing canary is named by its version, with its deploy", async () => {
  const { action, evidence } = await diagnose("dependency_failing", (at) => {
    const isCanary = at.faulty && at.random.chance(0.25);
    const resource = { "service.version": isCanary ? "1.1" : "1.0", "service.instance.id": isCanary ? "new" : "old" };
    return pay(at, { how: isCanary ? 500 : 200, resource });
  });
  expect(evidence).toMatchObject({ concentratedIn: "1.1", deployedService: "payments", deployedVersion: "1.1" });
  expect(action).toMatch(
    /^In a sample, version 1.1 has all .* The trouble began after the deploy of payments 1.1\. The failures/,
  );
});

test.each([
  ["the service, just before", "resource", ONSET - 15_000, "payments"],
  ["its caller, just before", "own", ONSET - 15_000, "shop"],
  ["the service, 12 seconds after the start", "resource", ONSET + 12_000, null],
  ["a service that is not involved", "beneath", ONSET - 15_000, null],
])("a deploy of %s", async (_, where, deployedAt, deployedService) => {
  const { evidence } = await diagnose("dependency_failing", (at) => {
    const version = { "service.version": at.t < deployedAt ? "1.0" : "1.1" };
    const other = [query([at.t + 2, at.t + 3], { $service: "audit", $resource: version })];
    return pay(at, { how: at.faulty ? 500 : 200, [where]: where === "beneath" ? other : version });
  });
  expect(evidence).toMatchObject({ deployedService, concentratedIn: null });
});
