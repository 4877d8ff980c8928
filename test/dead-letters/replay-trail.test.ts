import { expect, test } from "vitest";
import { dryRunText, replayText } from "../../cli/dlq-replay-text";
import { NotSentError } from "../../lib/brokers/broker";
import { MemoryQueue } from "../support/memory-queue";

const readTrail = async (queue, letter) =>
  (await queue.store.audit({ letter }, 100)).map(({ actor, action, note }) => `${actor}, ${action}: ${note}`).reverse();

test("each message's trail says who took, planned, started, sent, skipped and returned it, and why", async () => {
  const queue = await MemoryQueue.open();
  queue.add(["a1", "b1", "c1", "c2"]);
  await queue.custody("take", { actor: "tom", note: "the queue is nearly full" });
  await queue.plan(["a1", "b1", "c2"], { actor: "ana", override: "checked with the bank", unwatched: true });
  queue.onSend = async (body, deliver) => (body === "b1" ? Promise.reject(new NotSentError("no access")) : deliver());
  await queue.run(1, { actor: "ben", note: "change 77" });
  await queue.ask("control", { id: 1, action: "resume", actor: "cy" });
  await queue.ask("control", { id: 1, action: "pause", actor: "cy", note: "still no access" });
  await queue.ask("control", { id: 1, action: "abort", actor: "di", note: "tomorrow" });
  queue.onSend = async (_, deliver) => deliver();
  await queue.custody("return", { actor: "tom", note: "end of shift" });

  const taken = "tom, take custody: the queue is nearly full";
  const returned = "tom, return custody: end of shift";
  const started = [taken, "ana, plan replay with override: checked with the bank", "ben, start replay: change 77"];
  const stopped = "Goodput, stop replay: It could not go on: no access.";
  expect(await readTrail(queue, 1)).toEqual([...started, "ben, replay: checked with the bank", stopped]);
  expect(await readTrail(queue, 2)).toEqual([
    ...started,
    "ben, replay, refused: It was not sent: no access.",
    stopped,
    "cy, resume replay: checked with the bank",
    "cy, pause replay: still no access",
    "di, abort replay: tomorrow",
    returned,
  ]);
  expect(await readTrail(queue, 3)).toEqual([taken, returned]);
  expect(await readTrail(queue, 4)).toEqual([
    taken,
    "ana, leave out of replay: It would overtake an earlier message of its group.",
    returned,
  ]);
  expect(replayText(await queue.ask("replay", { id: 1 }))).toContain("Planned by ana. Last started by cy.");
});

test("a send that is in doubt is recorded under the person who last resumed the replay", async () => {
  const queue = await MemoryQueue.open();
  queue.add(["a1"]);
  await queue.poll();
  await queue.plan();
  queue.onSend = () => Promise.reject(new NotSentError("no access"));
  await queue.run(1, { actor: "ben" });
  queue.onSend = () => Promise.reject(new Error("socket hang up"));
  await queue.run(1, { actor: "cy" });
  expect(await readTrail(queue, 1)).toContain("cy, replay, in doubt: The broker did not confirm it: socket hang up.");
});

const act = (action) => (queue) => queue.ask("act", { action, ids: [1] });
const runAnother = async (queue) => queue.run((await queue.plan(["x"])).replay.id);

test.each([
  ["nothing changes", () => {}, 2, []],
  ["custody is returned", (queue) => queue.custody("return"), 0, [["it is not in custody, and a read counts", 2]]],
  ["custody is returned and taken", (queue) => queue.custody("return").then(() => queue.custody("take")), 2, []],
  ["a message is resolved", act("resolve"), 1, [["it is resolved", 1]]],
  ["another replay sends a message", runAnother, 1, [["another replay has sent it", 1]]],
  [
    "an original is deleted",
    (queue) => queue.store.write((writer) => writer.dropCustody([1])),
    1,
    [["its original is no longer kept", 1]],
  ],
])("the dry run says what the run then does, when %s after the plan", async (_, change, sent, reasons) => {
  const queue = await MemoryQueue.open();
  queue.harm = "a read counts";
  queue.add(["x", "y"]);
  await queue.custody("take");
  await queue.plan();
  await change(queue);
  const skipped = reasons.map(([why, count]) => ({ why, count }));
  expect(await queue.ask("dryRun", { id: 1 })).toMatchObject({ wouldSend: sent, wouldSkip: skipped });
  expect(await queue.run(1)).toMatchObject({ counts: { sent }, skipped });
  for (const { why } of skipped)
    expect((await readTrail(queue, 1)).map((line) => line.toLowerCase())).toContain(
      `ana, leave out of replay: ${why}.`,
    );
});

test("a plan leaves out messages that were returned to a queue that cannot be read", async () => {
  const queue = await MemoryQueue.open();
  queue.harm = "a read counts";
  queue.add(["x"]);
  for (const action of ["take", "return"]) await queue.custody(action);
  expect((await queue.plan()).skipped).toEqual([{ why: "it is not in custody, and a read counts", count: 1 }]);
});

test("the dry run of an aborted replay promises nothing", async () => {
  const queue = await MemoryQueue.open();
  queue.add(["x"]);
  await queue.poll();
  await queue.plan();
  await queue.ask("control", { id: 1, action: "abort" });
  expect(dryRunText(await queue.ask("dryRun", { id: 1 }))).toMatch(/send 0 messages.*1: the replay was aborted/s);
});
