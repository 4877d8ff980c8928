import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { groupBy } from "../../lib/collections";
import { envelope } from "../support/envelope";
import { Random } from "../support/random";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

const HOUR = 3_600_000;
const ACTIONS = ["claim", "release", "resolve", "discard", "reopen"];

test.each([1, 2, 3])(
  "after any actions, the summary is what counting the dead letters gives (seed %d)",
  async (seed) => {
    const random = new Random(seed);
    const app = await TestApp.open();
    app.now = T0 + 240 * HOUR + 60_000 * (1 + random.below(59));
    const aged = () => app.now - T0 - Math.round(200 * HOUR * random.next() ** 4);
    const reasons = ["deadlock", "invalid row 1", "timed out", "odd"];
    await app.import(
      Array.from({ length: 150 }, (_, id) => ({
        ...envelope(random.pick(reasons), { id, at: aged() }),
        queue: random.pick(["a", "b"]),
      })),
    );
    for (let step = 0; step < 20; step++) {
      const choice = random.chance(0.8)
        ? { ids: Array.from({ length: 9 }, () => 1 + random.below(150)) }
        : { filter: { cause: random.pick(await app.all())?.causeId, queue: "a" } };
      await app.ask("act", { action: random.pick(ACTIONS), actor: "ana", note: "why", ...choice });
    }

    const open = await app.all({ queue: "a" });
    const closed = [
      ...(await app.all({ queue: "a", status: "resolved" })),
      ...(await app.all({ queue: "a", status: "discarded" })),
    ];
    const older = (letters, hours) => letters.filter(({ deadAt }) => deadAt < app.now - hours * HOUR).length;
    const today = [...open, ...closed].filter(({ deadAt }) => deadAt >= T0 + 217 * HOUR);
    const sizes = (letters) =>
      [...groupBy(letters, ({ cause }) => cause).values()].map(({ length }) => length).sort((a, b) => b - a);
    const summary = await app.ask("summary", { queue: "a" });
    expect(summary).toMatchObject({
      depth: open.length,
      oldestAt: open[0].deadAt,
      ages: [
        [-1, 1],
        [1, 4],
        [4, 24],
        [24, 168],
        [168, 999],
      ].map(([from, to]) => older(open, from) - older(open, to)),
      inflow: today.length,
      outflow: closed.length,
      overdue: {
        unclaimed: older(
          open.filter(({ owner }) => !owner),
          2,
        ),
        unresolved: older(open, 4),
      },
      causes: sizes(open).map((count) => ({ count })),
      today: sizes(today)
        .slice(0, 3)
        .map((count) => ({ count })),
    });
    expect((await app.all({ queue: "a", deadBefore: summary.dueBefore.unresolved })).length).toBe(
      summary.overdue.unresolved,
    );
  },
);

async function openWithReasons(...reasons) {
  const app = await TestApp.open();
  await app.import(reasons.map((reason, id) => envelope(reason, { id })));
  return app;
}

test("a claim skips what another person has claimed, and an action is in the trail of only the dead letters that it changed", async () => {
  const app = await openWithReasons("a", "a");
  await app.ask("act", { action: "assign", owner: "li", ids: [1], actor: "ana" });
  expect(await app.ask("act", { action: "claim", filter: {}, actor: "sam" })).toEqual({ changed: 1, unchanged: 1 });
  const trails = await Promise.all([1, 2].map(async (id) => (await app.ask("show", { id })).audit));
  expect(trails).toMatchObject([
    [{ actor: "ana", action: "assign", about: "li" }],
    [{ actor: "sam", action: "claim" }],
  ]);
  const listIds = async (filter) => (await app.ask("list", filter)).deadLetters.map(({ id }) => id);
  expect(
    await Promise.all([{ owner: "sam" }, { owner: "ana" }, { place: "export" }, { place: "custody" }].map(listIds)),
  ).toEqual([[2], [], [1, 2], []]);
});

test("an action by filter leaves out what has arrived since the operator read the summary", async () => {
  const app = await openWithReasons("a");
  const { upTo } = await app.ask("summary");
  await app.import(envelope("a", { id: "later" }));
  await app.ask("act", { action: "resolve", filter: { upTo }, actor: "ana" });
  expect(await app.all()).toMatchObject([{ messageId: "later" }]);
});

test.each([
  [{ action: "discard", ids: [1] }, "give the reason"],
  [{ action: "resolve", filter: { qeue: "x" } }, "qeue"],
  [{ action: "resolve" }, "either ids or filter"],
  [{ action: "resolve", ids: [1, 9] }, "no dead letter 9"],
  [{ action: "assign", ids: [1] }, "give an owner"],
])("%j is refused, and changes nothing", async (input, cause) => {
  const app = await openWithReasons("a");
  await expect(async () => app.ask("act", { actor: "ana", ...input })).rejects.toThrow(cause);
  expect([await app.all(), await app.ask("trail")]).toMatchObject([[{ status: "unclaimed" }], { trail: [] }]);
});

test("a discarded message stays discarded when it is imported again", async () => {
  const app = await openWithReasons("a");
  await app.ask("act", { action: "discard", ids: [1], actor: "ana", note: "a test order" });
  await app.import(envelope("a", { id: 0 }));
  expect((await app.ask("summary")).depth).toBe(0);
});

test("in an export, users' text stays text", async () => {
  const app = await openWithReasons("=cmd|x <img src=y> [z](http://a.example)");
  await app.ask("act", { action: "note", ids: [1], actor: "@ana", note: "line\n# two" });
  const exported = async (input) => text((await app.ask("export", input)).chunks);
  expect(parse(await exported({}), { columns: true, bom: true })).toMatchObject([
    { cause: expect.stringMatching(/^'=cmd/), verdict: "unknown" },
  ]);
  expect(parse(await exported({ part: "trail" }), { columns: true, bom: true })).toMatchObject([
    { actor: "'@ana", note: "line\n# two" },
  ]);
  const markdown = await exported({ format: "markdown" });
  expect(markdown).toContain("=cmd\\|x \\<img src=y\\> \\[z\\](http\\://a.example)");
  expect(markdown).toContain("| \\@ana | note | 1 |  | line \\# two |");
});
