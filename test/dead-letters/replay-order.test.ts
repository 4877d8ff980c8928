import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { LeftOutError, NotSentError } from "../../lib/brokers/broker";
import { groupBy } from "../../lib/collections";
import { revise } from "../../lib/dead-letters/records";
import { recoverReplays } from "../../lib/dead-letters/replay/run";
import { reviewVerdicts } from "../../lib/dead-letters/verdicts/review";
import { MemoryQueue } from "../support/memory-queue";
import { Random } from "../support/random";

const HELD = "it would overtake an earlier message of its group";
const byGroup = (bodies) => Object.fromEntries(groupBy(bodies, (body) => body[0]));
const numbered = (group, count) => Array.from({ length: count }, (_, at) => `${group}${at + 1}`);

async function openWith(bodies, settings) {
  const queue = await MemoryQueue.open(settings);
  queue.add(bodies);
  await queue.poll();
  return queue;
}

const change = async (queue, body, patch) => {
  const { id } = (await queue.listOpen())[body];
  await queue.store.write((writer) => revise(writer, [id], () => patch));
};

/** Leaves half of some groups in custody, and the rest with the broker. The messages died in any order. */
async function makeBacklog(random) {
  const all = ["a", "b", "c", "d"].flatMap((group) => numbered(group, 3 + random.below(9)));
  const dying = random.shuffled(all);
  const queue = await MemoryQueue.open({ replay: { maxPerSecond: random.pick([120, 1000]) } });
  queue.add(dying.splice(0, random.below(all.length)));
  await queue.custody("take");
  queue.add(dying);
  await queue.poll();
  return [queue, all];
}

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "no message overtakes an earlier one of its group, through refusals, lost answers, pauses and crashes (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const [queue, all] = await makeBacklog(random);
    const settled = new Set();
    const overtaking = [];
    let faults = 4;

    for (let round = 0; settled.size < all.length; round++) {
      expect(round).toBeLessThan(10);
      const unsettled = all.filter((body) => !settled.has(body));
      const chosen = unsettled.filter((_, at) => round > 0 || at === 0 || random.chance(0.9));
      const { id } = (await queue.plan(chosen)).replay;
      const control = (action) => queue.ask("control", { id, action }).catch(() => {});

      for (let state = "planned"; state !== "finished"; ) {
        let crash = () => {};
        let hasCrashed = false;
        const crashed = new Promise((resolve) => {
          crash = resolve;
        });
        queue.onSend = async (body, deliver) => {
          const earlier = numbered(body[0], Number(body.slice(1)) - 1);
          if (!hasCrashed && !earlier.every((each) => settled.has(each))) overtaking.push(body);
          await setTimeout(random.below(3));
          const fault =
            random.chance(0.12) && faults-- > 0 && random.pick(["refuse", "skip", "doubt", "pause", "crash"]);
          if (hasCrashed) return new Promise(() => {});
          if (fault === "refuse") throw new NotSentError("the queue is full");
          if (fault === "skip") throw new LeftOutError("it is too long");
          if ((fault !== "doubt" && fault !== "crash") || random.chance(0.5)) deliver();
          if (fault === "doubt") throw new Error("socket hang up");
          if (fault === "crash") {
            hasCrashed = true;
            crash();
            return new Promise(() => {});
          }
          settled.add(body);
          if (fault === "pause") await control("pause");
        };
        await Promise.race([queue.run(id), crashed]);
        await recoverReplays(queue.app);
        ({ state } = await queue.store.replay(id));
      }

      // The operator checks the source queue, and resolves what has arrived.
      const open = await queue.listOpen();
      await reviewVerdicts(queue.app, Object.values(open), Date.now());
      const ids = queue.arrived.flatMap((body) => open[body]?.id ?? []);
      if (ids.length > 0) await queue.ask("act", { action: "resolve", ids });
      for (const body of queue.arrived) settled.add(body);
    }
    expect(overtaking).toEqual([]);
    expect(byGroup(queue.arrived)).toEqual(byGroup(all));
  },
);

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "a return leaves each group in order and each message once, through refusals and lost answers (seed %i)",
  async (seed) => {
    const random = new Random(seed);
    const [queue, all] = await makeBacklog(random);
    queue.add(["e1"]);
    await queue.custody("take");
    queue.add(["e2"]);
    let faults = 3;
    queue.onSend = async (_, deliver) => {
      await setTimeout(random.below(3));
      const fault = random.chance(0.1) && faults-- > 0 && random.pick(["refuse", "lose message", "lose answer"]);
      if (fault === "refuse") throw new NotSentError("the queue is full");
      if (fault !== "lose message") deliver();
      if (fault) throw new Error("socket hang up");
    };
    const readQueue = () => byGroup(queue.dead.map(({ Body }) => Body));
    for (let tries = 0; (await queue.custody("return")).failure; tries++) {
      expect(tries).toBeLessThan(3);
      for (const [group, bodies] of Object.entries(readQueue())) expect(bodies).toEqual(numbered(group, bodies.length));
    }
    expect(readQueue()).toEqual(byGroup([...all, "e1", "e2"]));
    expect(await queue.store.hasCustody()).toBe(false);
  },
);

test("the groups are sent side by side, and each group one message at a time", async () => {
  const queue = await openWith(["a", "b", "c", "d"].flatMap((group) => numbered(group, 5)));
  const underWay = new Set();
  const together = [];
  queue.onSend = async (body, deliver) => {
    together.push([...underWay.add(body)].map(([group]) => group).join(""));
    await setTimeout(2);
    underWay.delete(body);
    deliver();
  };
  await queue.run((await queue.plan()).replay.id);
  expect(together).toContain("abcd");
  expect(together.filter((groups) => new Set(groups).size < groups.length)).toEqual([]);
});

test("a pause that ends before the run notices it lets no message be overtaken", async () => {
  const queue = await openWith(numbered("a", 6), { replay: { maxPerSecond: 20 } });
  const { replay } = await queue.plan();
  const control = (action) => queue.ask("control", { id: replay.id, action });
  const { store } = queue;
  const { custody, write } = store;
  // The run reads a batch's originals, and then claims the batch in a write. The pause covers only that write.
  store.custody = async (ids) => {
    if (queue.arrived.length > 0) {
      store.custody = custody;
      await control("pause");
      store.write = async (work) => {
        store.write = write;
        const result = await store.write(work);
        await control("resume");
        return result;
      };
    }
    return custody.call(store, ids);
  };
  await queue.run(replay.id);
  expect((await store.audit({ letter: 6 }, 10)).map(({ action }) => action)).toContain("resume replay");
  expect(queue.arrived).toEqual(numbered("a", 6));
});

test("an open message that is not in the plan holds back the later ones of its group, and no others", async () => {
  const queue = await openWith(["a1", "a2", "a3", "a4", "b1", "free"]);
  const blockers = { count: 1, largest: [{ id: 2, verdict: "unknown", holds: 2 }] };
  expect(await queue.plan(["a1", "a3", "a4", "b1", "free"])).toMatchObject({
    counts: { waiting: 3, skipped: 2 },
    skipped: [{ why: HELD, count: 2 }],
    blockers,
  });

  await queue.ask("act", { action: "discard", ids: [2], note: "the order was cancelled" });
  expect((await queue.plan()).counts).toMatchObject({ waiting: 5, skipped: 0 });
  await queue.ask("act", { action: "reopen", ids: [2] });
  expect(await queue.ask("dryRun", { id: 2 })).toEqual({
    wouldSend: 3,
    wouldSkip: [{ why: HELD, count: 2 }],
    blockers,
  });
  expect(await queue.run(2)).toMatchObject({ counts: { sent: 3, skipped: 2 }, blockers });
  expect(queue.arrived).toEqual(["a1", "b1", "free"]);
});

const sent = (state, failed) => ({ place: "replayed", sent: { state, replay: 9, at: 1, duplicates: 0, failed } });

test.each([
  ["is of uncertain effect", "held back", { verdict: "effect_uncertain" }],
  ["will fail again", "held back", { verdict: "will_fail_again" }],
  ["was sent, and is in doubt", "held back", sent("doubt")],
  ["was sent, and failed", "held back", sent("sent", true)],
  ["was sent, and confirmed", "sent", sent("sent")],
  ["was sent, and returned", "held back", { ...sent("sent"), place: "broker" }],
  ["is already done", "sent", { verdict: "already_done" }],
  ["has expired", "sent", { verdict: "expired" }],
  ["is gone from the broker", "sent", { place: "gone" }],
  ["died on another source queue", "sent", { origin: "refunds" }],
])("a message behind one that %s is %s", async (_, fate, patch) => {
  const queue = await openWith(["a1", "a2"]);
  await change(queue, "a1", patch);
  expect((await queue.plan(["a2"])).counts.waiting).toBe(fate === "sent" ? 1 : 0);
});

test("a message that the broker no longer has when the replay runs holds its group back", async () => {
  const queue = await openWith(["a1", "a2", "b1"]);
  await queue.plan();
  queue.dead.shift();
  expect((await queue.run(1)).blockers.largest).toMatchObject([{ id: 1, holds: 1 }]);
  expect(queue.arrived).toEqual(["b1"]);
});

test("a replayed message that dies again keeps its place in its group", async () => {
  const queue = await openWith(["a1", "a2"]);
  await queue.run((await queue.plan(["a1"])).replay.id);
  queue.add(["a1"], { "goodput.replay_of": "1" });
  queue.dead.at(-1).Attributes.SequenceNumber = "3";
  await queue.poll();
  expect((await queue.plan(["a2"])).blockers.largest).toMatchObject([{ id: 3 }]);
  await queue.run((await queue.plan()).replay.id);
  expect(queue.arrived).toEqual(["a1", "a1", "a2"]);
});

test("positions are compared as whole numbers, however long they are", async () => {
  const bodies = ["a99", "a18446744073709551616", "a18446744073709551617"];
  const queue = await openWith(bodies.toReversed());
  await queue.run((await queue.plan()).replay.id);
  expect(queue.arrived).toEqual(bodies);
});

test("messages with no group go in the queue's order, when only the later ones are in custody", async () => {
  const queue = await MemoryQueue.open();
  queue.add(["w", "x", "y", "z"]);
  await queue.custody("take");
  queue.onSend = async (body, deliver) => (body < "y" ? deliver() : Promise.reject(new NotSentError("it is full")));
  await queue.custody("return");
  queue.onSend = async (_, deliver) => deliver();
  await queue.run((await queue.plan()).replay.id);
  expect(queue.arrived).toEqual(["w", "x", "y", "z"]);
});

test.each([
  ["groups", ["y"]],
  ["queue", []],
  ["none", ["a2", "y"]],
])("with keepOrder: %s, a replay that leaves out a1 and x sends %j", async (keepOrder, arrived) => {
  const queue = await openWith(["a1", "a2", "x", "y"], { keepOrder });
  await queue.run((await queue.plan(["a2", "y"])).replay.id);
  expect(queue.arrived).toEqual(arrived);
});
