// Checks the stored operations against a plain map of them, with rows and times spread over many row groups and index
// segments.
import { expect, test } from "vitest";
import { operationKey } from "../../lib/ledger/assembly/operation-key";
import { DIMENSIONS } from "../../lib/ledger/dimensions";
import { AttemptFlag } from "../../lib/ledger/measures/attempt-record";
import { ByteWriter } from "../../lib/spans/bytes";
import { readCountedOperations, writeOperation } from "../../lib/store/codec/operation";
import { openRow } from "../../lib/store/codec/rows";
import { tiebreakHash } from "../../lib/store/hashes";
import { toIndexEntry } from "../../lib/store/operation-index/entries";
import { SORTS } from "../../lib/store/partition";
import { rankComparator } from "../../lib/store/ranks";
import { Random } from "../support/random";
import { T0 } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const buildKey = (row) => operationKey("explicit", null, null, `order-${row}`);
const byRow = (a, b) => a.row - b.row;

function randomAccount(random, spread) {
  // There are few possible starts, so many operations share one.
  const startedAt = T0 * 1000 + Math.floor(spread / 600) * random.below(600);
  const attemptRecord = () => {
    const work = random.below(4) * 1000;
    return {
      ...{ layer: 1, traits: 1, receiver: 0, outcome: 0, try: 1, afterDeadline: 0, admission: 0, inDependency: 0 },
      flags: random.pick([0, 0, 0, AttemptFlag.wasted, AttemptFlag.timedOut]),
      startedAt: startedAt + 1000 * random.pick([0, 0, 500, 9000, 300_000, 80_000_000]),
      cost: random.pick([0, 0, 5, 2 ** 70]),
      ...{ work, duration: work, executing: work, readings: undefined },
    };
  };
  return {
    dimensions: DIMENSIONS.map((_, at) => random.pick([0, 10 * at + 1, 10 * at + 1, 10 * at + 2])),
    outcome: random.pick([0, 0, 0, 3, 8]),
    ...{ flags: 0, sourceKey: 0, startedAt, endedAt: startedAt, usefulAt: 0, weight: 0, services: [] },
    // An account with 400 attempts is too large for a row group.
    attemptRecords: Array.from({ length: random.chance(0.02) ? 400 : 1 + random.below(3) }, attemptRecord),
  };
}

async function revise(writer, model, rows, random, spread) {
  const bytes = new ByteWriter();
  const revisions = rows.map((row) => {
    const [before, after] = [model.get(row), random.chance(0.1) ? undefined : randomAccount(random, spread)];
    if (after) writeOperation(bytes, row, { key: buildKey(row), traces: [], resolution: undefined }, after, undefined);
    else bytes.close(openRow(bytes, row));
    after ? model.set(row, after) : model.delete(row);
    return { row, before, after };
  });
  await writer.putOperations(bytes.take(), revisions);
}

async function expectAnswers(reader, model, random, spread) {
  const times = [0, 0, 0, 0].map(() => T0 * 1000 + random.below(spread)).sort();
  const range = random.pick([
    { from: 0, to: 2 ** 52 },
    { from: times[0], to: times[3] },
  ]);
  const filter = random.pick([
    {},
    {},
    { name: 11 },
    { tenant: 32 },
    { environment: 1, tenant: 31, policy: 41 },
    { class: -1 },
  ]);
  const all = Array.from(model, ([row, account]) => ({ row, account, ...toIndexEntry(account) }));
  const filtered = all.filter(({ account }) =>
    Object.entries(filter).every(([name, stringId]) => account.dimensions[DIMENSIONS.indexOf(name)] === stringId),
  );
  const touches = (one, { from, to }, active) =>
    one.startedAt < to && (active ? one.lastEventAt : one.startedAt) >= from;

  const [gaps, earlier] = [
    [
      { from: times[0], to: times[1] },
      { from: times[2], to: times[3] },
    ],
    random.chance(0.5),
  ];
  const scanned = [];
  for await (const rows of reader.scanOperations(filter, gaps, earlier)) scanned.push(...readCountedOperations(rows));
  expect(scanned.sort(byRow).map(({ row, account }) => [row, account])).toEqual(
    filtered
      .filter((one) => gaps.some((gap) => touches(one, gap, earlier)))
      .sort(byRow)
      .map(({ row, account }) => [row, account]),
  );

  const starts = all.filter((one) => touches(one, range, false)).map(({ startedAt }) => startedAt);
  expect(await reader.extent(range)).toEqual(
    starts.length ? { from: Math.min(...starts), to: Math.max(...starts) + 1 } : undefined,
  );

  const request = {
    ...{ range, filter, active: random.chance(0.3), sort: random.pick(SORTS), limit: random.pick([40, 300]) },
    ...{
      outcome: random.pick([undefined, undefined, 0, 3]),
      signs: random.pick([0, 0, 64, 192]),
      minAttempts: random.pick([undefined, 3]),
    },
  };
  const { active, sort, outcome, signs, minAttempts = 0 } = request;
  const wanted = filtered
    .filter((one) => touches(one, range, active) && (outcome ?? one.outcome) === one.outcome)
    .filter((one) => (one.signs & signs) === signs && one.attempts >= minAttempts)
    .map((one) => ({
      row: one.row,
      rank: [one[sort] ?? one.startedAt, one.startedAt, tiebreakHash(buildKey(one.row))],
    }))
    .sort(rankComparator(sort));
  const listed = [];
  for (
    let page = await reader.list(request);
    page.length > 0;
    page = await reader.list({ ...request, beyond: page.at(-1).rank })
  )
    listed.push(...page.map(({ row, rank }) => ({ row, rank })));
  expect(listed).toEqual(wanted);
}

test.each(Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, seed) => seed))(
  "scans and lists agree with a map through any revisions, before and after their commit (seed %d)",
  async (seed) => {
    const random = new Random(seed);
    const spread = [2e6, 3e9, 9e11][seed % 3];
    const [partition] = (await TestLedger.open()).store.partitions;
    const model = new Map();
    let last = 0;
    const nextRow = () => (last += random.chance(0.03) ? random.below(40_000) + 1 : 1);
    for (let commit = 0; commit < 6; commit++) {
      await partition.write(async (writer) => {
        for (let part = 0; part < 3; part++) {
          const rows = [...random.shuffled([...model.keys()]).slice(0, 30), ...Array.from({ length: 60 }, nextRow)];
          await revise(writer, model, random.chance(0.5) ? random.shuffled(rows) : rows, random, spread);
          expect(
            readCountedOperations(await writer.readOperations(rows))
              .sort(byRow)
              .map(({ row }) => row),
          ).toEqual(rows.filter((row) => model.has(row)).sort((a, b) => a - b));
          if (random.chance(0.2)) await expectAnswers(writer, model, random, spread);
        }
      });
      for (let query = 0; query < 4; query++)
        await partition.readTables((reader) => expectAnswers(reader, model, random, spread));
    }
  },
);
