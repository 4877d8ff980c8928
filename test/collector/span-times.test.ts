import { expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { readSealing, SEALING } from "../../lib/store/sealing/state";
import { toZipkin } from "../support/formats";
import { toProtobuf } from "../support/ledger";
import { DAY, HOUR, listOperationIds, MINUTE, orderAt, RetentionTestApp, withFakedDate } from "../support/retained";
import { T0 } from "../support/spans";

const log = withFakedDate();

const divideTimes = (spans, by) =>
  spans.map((one) => {
    const [start, end] = [one.span.startTimeUnixNano, one.span.endTimeUnixNano].map((time) =>
      String(BigInt(time) / by),
    );
    return { ...one, span: { ...one.span, startTimeUnixNano: start, endTimeUnixNano: end } };
  });
const sendZipkin = ({ receiver }, spans) => receiver.zipkin(Buffer.from(JSON.stringify(spans)));

test.each([
  ["microseconds", 10n ** 3n],
  ["milliseconds", 10n ** 6n],
  ["seconds", 10n ** 9n],
])("times in %s are refused with the unit named, from a sender and from a file", async (unit, by) => {
  const ledger = await RetentionTestApp.open();
  const spans = [...divideTimes(orderAt("wrong", 0), by), ...orderAt("right", 0)];
  expect(await ledger.send(spans)).toMatchObject({
    rejected: 2,
    errorMessage: `2 of the spans have times in ${unit}, which must be in nanoseconds`,
  });
  expect((await ledger.receiver.import(toProtobuf(spans))).errorMessage).toContain(`such as ${unit} where`);
  await ledger.settle();
  expect([await listOperationIds(ledger), log]).toEqual([
    ["right"],
    [expect.stringMatching(`from shop were refused.* ${unit}`)],
  ]);
});

test("a live span from over a day ahead is refused, and one from another time zone is taken", async () => {
  const ledger = await RetentionTestApp.open();
  expect(await ledger.send([...orderAt("a year", 365 * DAY), ...orderAt("a zone", 14 * HOUR)])).toMatchObject({
    rejected: 2,
    errorMessage: "2 of the spans end more than 1 d in the future: check the sender's clock",
  });
  await ledger.settle();
  expect(await listOperationIds(ledger)).toEqual(["a zone"]);
});

test("a store that is over its size limit refuses spans from more than ten minutes ahead", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.store.records.commit([SEALING.put({ ...(await readSealing(ledger.store)), pastSizeAt: T0 })]);
  expect((await ledger.send([...orderAt("far", HOUR), ...orderAt("near", 9 * MINUTE)])).rejected).toBe(2);
});

test("no span is refused when the collector's own clock is set back", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.take(orderAt("before", 0));
  await ledger.at(T0 - 30 * DAY).restart();
  expect((await ledger.send(orderAt("after", 1000))).rejected).toBe(0);
});

test("a Zipkin request is refused if none of it can be stored, and says so if only some can", async () => {
  const ledger = await RetentionTestApp.open();
  await ledger.retain();
  await ledger.at(T0 + HOUR).take(orderAt("a", 0));
  await ledger.at(T0 + 15 * DAY).retain();
  await ledger.restart();
  const [late, fresh] = [toZipkin(orderAt("late", 1000)), toZipkin(orderAt("new", 15 * DAY))];
  await expect(sendZipkin(ledger, late)).rejects.toMatchObject({
    http: 400,
    message: expect.stringContaining("sealed"),
  });
  expect(await sendZipkin(ledger, [...late, ...fresh])).toBe(
    "2 of the spans are from a period that retention has sealed",
  );
  const inMillis = fresh.map((span) => ({ ...span, timestamp: Math.round(span.timestamp / 1000) }));
  await expect(sendZipkin(ledger, inMillis)).rejects.toThrow("times in milliseconds, which must be in microseconds");
  await ledger.restart();
  await ledger.settle();
  expect([
    (await querySummary(ledger.store, {})).demand,
    await ledger.store.journal.refusals({ from: 0, to: 2e15 }),
  ]).toMatchObject([2, [{ kind: "badSpans", service: "shop", count: 6 }]]);
  expect(log).toContainEqual(expect.stringMatching(/from shop were refused.*sealed/));
});
