import type { CustodyTask, DeadLetter, DeadLetterWriter } from "../store/dead-letters";
import { reviseSource } from "./custody";
import { idsOf, revise } from "./desk";
import type { Link } from "./link";
import { batchesOf } from "./look";
import { Pass } from "./pass";
import { pagesOf } from "./review";

type Report = (writer: DeadLetterWriter, ids: number[]) => Promise<void>;

/** Each original is synced before the broker is told. After a crash between the two, it is matched when it comes again. */
async function take(link: Link, report: Report, stop: AbortSignal): Promise<void> {
  const { desk, seal } = link;
  const pass = new Pass(desk, "taking");
  for await (const [batch, reader] of batchesOf(await link.broker(), "drain")) {
    const letters = await pass.take(link.sightingsOf(batch, Date.now()), Date.now(), (writer, stored) =>
      writer.putCustody(stored.map(({ id }, at) => [id, seal.close(id, batch[at]?.original)])),
    );
    await reader.remove(batch);
    await desk.store.deadLetters.write(async (writer) =>
      report(writer, await revise(writer, idsOf(letters), () => ({ place: "custody" }))),
    );
    if (stop.aborted) return;
  }
  // The broker no longer has these, so it did get the word before the crash.
  for await (const letters of pagesOf(desk.store.deadLetters, { queue: link.source.name, place: "taking" }))
    await desk.store.deadLetters.write(async (writer) =>
      report(writer, await revise(writer, idsOf(letters), () => ({ place: "custody" }))),
    );
}

/** Each original is dropped only once the broker has confirmed it. Those that were resolved or discarded stay. */
async function giveBack(link: Link, report: Report, stop: AbortSignal): Promise<void> {
  const { desk, seal, source } = link;
  const { deadLetters } = desk.store;
  const broker = await link.broker();
  for (const place of ["custody", "taking"] as const) {
    for await (const page of pagesOf(deadLetters, { queue: source.name, place })) {
      for (; page.length > 0 && !stop.aborted; ) {
        const letters = page.splice(0, 100);
        const sealed = await deadLetters.custody(idsOf(letters));
        const restore = async ({ id, fingerprint }: DeadLetter): Promise<number> => {
          await broker.restore?.(seal.open(id, sealed.get(id) as Buffer), fingerprint);
          return id;
        };
        const results = await Promise.allSettled(letters.map(restore));
        const ids = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
        await deadLetters.write(async (writer) => {
          await writer.dropCustody(ids);
          await report(writer, await revise(writer, ids, () => ({ place: "broker" })));
        });
        for (const result of results) if (result.status === "rejected") throw result.reason;
      }
    }
  }
}

/** Carries out what `askCustody` asked. If it is stopped, it goes on at the next start. */
export async function carryOut(link: Link, { kind, actor }: CustodyTask, stop: AbortSignal): Promise<void> {
  const { name } = link.source;
  const update = (writer: DeadLetterWriter, patch: (task: CustodyTask) => Partial<CustodyTask>): Promise<unknown> =>
    reviseSource(writer, name, ({ task }) => ({ task: task && { ...task, ...patch(task) } }));
  const report: Report = async (writer, ids) => {
    if (ids.length === 0) return;
    await writer.record({ at: Date.now(), actor, action: `${kind} custody`, about: name, note: "" }, ids);
    await update(writer, ({ count }) => ({ state: "running", count: count + ids.length }));
  };
  const failure = await (kind === "take" ? take : giveBack)(link, report, stop).then(
    () => null,
    (error) => link.close().then(() => link.describe(error)),
  );
  if (stop.aborted) return;
  const depth = await link
    .broker()
    .then((broker) => broker.inspect())
    .catch(() => undefined);
  await link.desk.store.deadLetters.write(async (writer) => {
    await update(writer, () => ({ state: failure === null ? "done" : "failed", failure }));
    if (depth) await reviseSource(writer, name, () => ({ depth: depth.depth }));
  });
}
