import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { describe, expect, test, vi } from "vitest";
import { groupBy } from "../../lib/collections";
import { searchEverything } from "../../lib/dead-letters/audit/search";
import { envelope } from "../support/envelope";
import { Random } from "../support/random";
import { T0 } from "../support/spans";
import { TestApp } from "../support/test-app";

const HOUR = 3_600_000;
const ACTIONS = ["claim", "release", "resolve", "discard", "reopen"];

const exportText = async (app, input) => text((await app.ask("export", input)).chunks);
const exportCsv = async (app, input) => parse(await exportText(app, input), { columns: true, bom: true });

test.each([1, 2, 3])(
  "after any actions, the summary is what counting the dead letters gives (seed %d)",
  async (seed) => {
    const random = new Random(seed);
    const app = await TestApp.open();
    app.now = T0 + 240 * HOUR + 60_000 * (1 + random.below(59));
    const aged = () => app.now - T0 - Math.round(200 * HOUR * random.next() ** 4);
    vi.useFakeTimers({ toFake: ["Date"], now: app.now - 3 * HOUR });
    const reasons = ["deadlock", "invalid row 1", "timed out", "odd"];
    await app.import(
      Array.from({ length: 150 }, (_, id) => ({
        ...envelope(random.pick(reasons), { id, at: aged() }),
        queue: random.pick(["a", "b"]),
        ...(random.chance(0.15) && { dlq_timestamp: undefined }),
      })),
    );
    vi.useRealTimers();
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
    const older = (letters, hours) =>
      letters.filter(({ deadAt, firstSeenAt }) => (deadAt ?? firstSeenAt) < app.now - hours * HOUR).length;
    const dated = open.filter(({ deadAt }) => deadAt !== null);
    const today = [...open, ...closed].filter(({ deadAt }) => deadAt >= T0 + 217 * HOUR);
    const sizes = (letters) =>
      [...groupBy(letters, ({ cause }) => cause).values()].map(({ length }) => length).sort((a, b) => b - a);
    const summary = await app.ask("summary", { queue: "a" });
    expect(summary).toMatchObject({
      depth: open.length,
      oldestAt: dated[0].deadAt,
      undated: {
        depth: open.length - dated.length,
        firstSeenAt: app.now - 3 * HOUR,
        inflow: [...open, ...closed].filter(({ deadAt }) => deadAt === null).length,
      },
      ages: [
        [-1, 1],
        [1, 4],
        [4, 24],
        [24, 168],
        [168, 999],
      ].map(([from, to]) => older(dated, from) - older(dated, to)),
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

    // The trail of a queue or a person names exactly the dead letters that show the entry in their own trails.
    const expected = [];
    for (const { id } of await app.all({ queue: "a", status: "any" }))
      expected.push(...(await app.ask("show", { id })).audit.map((entry) => `${entry.id} ${id}`));
    const rows = await exportCsv(app, { part: "trail", queue: "a", actor: "ana" });
    expect(rows.flatMap(({ entry, ids }) => ids.split(" ").map((id) => `${entry} ${id}`)).sort()).toEqual(
      expected.sort(),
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
  expect(await exportCsv(app, {})).toMatchObject([{ cause: expect.stringMatching(/^'=cmd/), verdict: "unknown" }]);
  expect(await exportCsv(app, { part: "trail" })).toMatchObject([{ actor: "'@ana", note: "line\n# two" }]);
  const markdown = await exportText(app, { format: "markdown" });
  expect(markdown).toContain("=cmd\\|x \\<img src=y\\> \\[z\\](http\\://a.example)");
  expect(markdown).toContain("| \\@ana | note | 1 |  | line \\# two |");
});

/** Dead letters 1 to 3 are in the queue "a", and 4 is in "b". Carol has resolved 1, 2 and 4. */
async function openWithTwoQueues() {
  const app = await TestApp.open();
  await app.import(
    ["invalid row", "invalid row", "deadlock"].map((reason, at) => envelope(reason, { id: `a ${at}` })),
    "a",
  );
  await app.import(envelope("invalid row", { id: "b0" }), "b");
  await app.ask("act", { action: "resolve", ids: [1, 2, 4], actor: "carol", note: "refunded" });
  return app;
}

describe("the trail", () => {
  test("of a message has the mark on its cause and the withdrawal, also if the message was imported later", async () => {
    const app = await openWithReasons("invalid row", "invalid row", "deadlock");
    await app.ask("act", { action: "resolve", ids: [2], actor: "li" });
    const [{ causeId: id }] = await app.all();
    await app.ask("markCause", { id, fixed: true, actor: "ana", note: "deployed 4.2.1" });
    await app.import(envelope("invalid row", { id: "late" }));
    await app.ask("markCause", { id, fixed: false, actor: "sam", note: "rolled back" });
    const readTrail = async (letter) =>
      (await app.ask("show", { id: letter })).audit.map(({ actor, action, note }) => `${actor} ${action}: ${note}`);
    expect(await Promise.all([1, 2, 3, 4].map(readTrail))).toEqual([
      ["sam mark not fixed: rolled back", "ana mark fixed: deployed 4.2.1"],
      ["li resolve: "],
      [],
      [
        "sam mark not fixed: rolled back",
        "Goodput apply fix: ana marked the cause fixed at 2026-06-01T00:01:00.000Z: deployed 4.2.1",
      ],
    ]);
  });

  test("is paged and filtered by queue and person, and counts only the messages of the queue", async () => {
    const app = await openWithTwoQueues();
    await app.ask("act", { action: "claim", ids: [3], actor: "li" });
    const first = await app.ask("trail", { queue: "a", limit: 1 });
    expect(first).toMatchObject({ trail: [{ actor: "li" }], next: 2 });
    expect(await app.ask("trail", { queue: "a", before: first.next })).toMatchObject({
      trail: [{ count: 2, messages: [{ id: 1, messageId: "a 0" }, { id: 2 }] }],
      next: null,
    });
    expect(await app.ask("trail", { actor: "carol" })).toMatchObject({ trail: [{ count: 3 }] });
    expect(await app.ask("trail", { actor: "li", queue: "b" })).toMatchObject({ trail: [] });
    expect(await app.ask("trailEntry", { id: 1, limit: 2 })).toMatchObject({ deadLetters: [{}, {}], next: "2" });
    expect(await app.ask("trailEntry", { id: 1, cursor: 2 })).toMatchObject({ deadLetters: [{ id: 4 }], next: null });
    await expect(app.ask("trailEntry", { id: 3 })).rejects.toThrow("no entry 3");
    expect(await app.store.deadLetters.auditNames("actor")).toEqual(["carol", "li"]);
  });

  test("follows a message whose queue was only guessed at first", async () => {
    const app = await openWithReasons("a", "a");
    const [{ queue: guessed }] = await app.all();
    await app.ask("act", { action: "claim", filter: {}, actor: "li" });
    await app.import(envelope("a", { id: 0 }), "named");
    for (const [queue, id] of [
      ["named", 1],
      [guessed, 2],
    ])
      expect((await app.ask("trail", { queue })).trail).toMatchObject([{ count: 1, messages: [{ id }] }]);
  });

  test("puts an entry without messages in the queue of its replay, and every replay can be listed", async () => {
    const app = await TestApp.open();
    await app.store.deadLetters.write(async (writer) => {
      for (const [at, queue] of ["a", 'b "', "a", "a"].entries()) await writer.putReplay({ id: at + 1, queue });
      await writer.record({ at: T0, actor: "li", action: "abort replay", about: "replay 2", note: "" }, []);
    });
    expect((await app.ask("trail", { queue: 'b "' })).trail).toMatchObject([{ count: 0 }]);
    expect(await app.ask("replays", { queue: "a", limit: 2 })).toMatchObject({ replays: [{ id: 4 }, {}], next: 3 });
    expect(await app.ask("replays", { queue: "a", before: 3 })).toMatchObject({ replays: [{ id: 1 }], next: null });
  });
});

describe("an export", () => {
  test("keeps the columns of 0.5.0 in their places, and gives a closed row its closer, time and reason", async () => {
    const app = await openWithTwoQueues();
    for (const action of ["reopen", "discard", "note"])
      await app.ask("act", { action, ids: [2], actor: "li", note: `to ${action}` });
    const rows = await exportCsv(app, { queue: "a", status: "any" });
    expect(Object.keys(rows[0]).join()).toMatch(
      /^id,queue,origin,messageId,operationId,deadAt,cause,verdict,defect,intent,effect,status,owner,/,
    );
    expect(rows).toMatchObject([
      { closedBy: "carol", closedAt: "2026-06-01T00:01:00.000Z", closedReason: "refunded" },
      { closedBy: "li", closedReason: "to discard" },
      { closedBy: "", closedAt: "", filter: "queue: a; status: any" },
    ]);
  });

  test("of the trail names both kinds of id, and only those of the messages that the filter picks", async () => {
    const app = await openWithTwoQueues();
    const rows = await exportCsv(app, { part: "trail", queue: "a" });
    expect(Object.keys(rows[0]).join()).toMatch(/^at,actor,action,count,about,note,/);
    expect(rows).toMatchObject([{ count: "2", ids: "1 2", messageIds: '["a 0","a 1"]', filter: "queue: a" }]);
    expect(await exportCsv(app, { part: "trail", messageId: "b0", status: "any" })).toMatchObject([
      { count: "1", ids: "4", queues: "b" },
    ]);
    expect(await exportCsv(app, { part: "trail", status: "unclaimed" })).toEqual([]);
  });

  test("spreads a large action over rows that fit a spreadsheet's cells", async () => {
    const app = await TestApp.open();
    const ids = Array.from({ length: 200 }, (_, at) => `m${at}`.padEnd(200, "-"));
    await app.import(ids.map((id) => envelope("a", { id })));
    await app.ask("act", { action: "claim", filter: {}, actor: "li" });
    const rows = await exportCsv(app, { part: "trail" });
    expect(rows.map(({ count, messageIds }) => [count, messageIds.length < 32_767])).toEqual([
      ["147", true],
      ["53", true],
    ]);
    expect(rows.flatMap(({ messageIds }) => JSON.parse(messageIds))).toEqual(ids);
  });

  test("in Markdown states its filter, and counts only what it lists", async () => {
    const markdown = await exportText(await openWithTwoQueues(), {
      format: "markdown",
      queue: "a",
      status: "resolved",
    });
    expect(markdown).toContain("Filter: queue: a; status: resolved.");
    expect(markdown).toContain("lists 2 dead letters, of which 0 are open");
    expect(markdown).toContain("| invalid row | 2 |");
    expect(markdown).toContain("| carol | resolve | 2 |");
    expect(markdown).not.toMatch(/deadlock|b0/);
  });

  test("has a name of its own, whatever the filter holds", async () => {
    const app = await TestApp.open();
    const inputs = [{}, { part: "trail", actor: "li" }, { format: "markdown", queue: '../"é\r\n' }];
    expect(await Promise.all(inputs.map(async (input) => (await app.ask("export", input)).name))).toEqual([
      "dead-letters_2026-06-01T000100Z.csv",
      "dead-letter-trail_actor-li_2026-06-01T000100Z.csv",
      "dead-letter-audit_queue-..-_2026-06-01T000100Z.md",
    ]);
  });
});

test("search finds an imported or resolved message by either of its ids", async () => {
  const app = await openWithTwoQueues();
  const find = async (typed) => (await searchEverything(app, typed, app.now)).deadLetters.map(({ id }) => id);
  expect(await Promise.all([" b0 ", "a 2", "#2", "b", "#9"].map(find))).toEqual([[4], [3], [2], [], []]);
});

test("a cause that comes back after its fix says so, until it is marked again", async () => {
  const app = await openWithReasons("invalid row");
  const [{ causeId: id }] = await app.all();
  const mark = (fixed) => app.ask("markCause", { id, fixed, actor: "ana" });
  const readRecurred = async () => (await app.ask("summary")).causes[0].recurred;
  await mark(true);
  await app.import(envelope("invalid row", { id: "before the fix", at: 60_000 }));
  expect(await readRecurred()).toBeNull();
  await app.import(envelope("invalid row", { id: "after the fix", at: 60_001 }));
  await app.ask("act", { action: "discard", ids: [3], actor: "li", note: "a test order" });
  const recurred = { count: 1, undated: 0, fixedBy: "ana", fixedAt: app.now };
  expect(await app.ask("summary")).toMatchObject({ causes: [{ recurred }], today: [{ recurred }] });
  expect(await app.all()).toMatchObject([{ recurred }, { recurred }]);
  expect(await exportCsv(app, {})).toMatchObject([{ recurrence: "recurred after its fix" }, {}]);

  app.now += HOUR;
  await mark(true);
  expect(await readRecurred()).toBeNull();
  await app.import({ ...envelope("invalid row", { id: "no time" }), dlq_timestamp: undefined });
  expect(await readRecurred()).toMatchObject({ count: 0, undated: 1 });
  await mark(false);
  expect(await readRecurred()).toBeNull();
});

test("a message without a time is never dated at its import", async () => {
  const app = await TestApp.open();
  await app.import({ ...envelope("a"), dlq_timestamp: undefined });
  const [item] = await app.all();
  expect(item).toMatchObject({ deadAt: null, timeOf: "sighting", firstSeenAt: expect.any(Number) });
  expect(await exportCsv(app, {})).toMatchObject([
    { deadAt: "", deadAtIs: "unknown", firstSeenAt: new Date(item.firstSeenAt).toISOString() },
  ]);
  expect(await app.ask("summary")).toMatchObject({ depth: 1, oldestAt: null, inflow: 0, today: [] });
});
