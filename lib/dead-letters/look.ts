import { formatCount } from "../format";
import type { Broker, Delivery, Purpose, Reader } from "./brokers/broker";
import { reviseSource } from "./custody";
import { GOODPUT, idsOf, revise } from "./desk";
import type { Link } from "./link";
import { Pass } from "./pass";
import { pagesOf } from "./review";

/** A look reads a queue from its head each time, so a longer one would keep the broker busy for good. */
const MOST_LOOKED_AT = 100_000;

/** Reads until the end or until the caller stops, and always gives back what is left. */
export async function* batchesOf(broker: Broker, purpose: Purpose): AsyncIterable<[Delivery[], Reader]> {
  const reader = await broker.open(purpose);
  try {
    for (let batch = await reader.read(); batch.length > 0; batch = await reader.read()) yield [batch, reader];
  } finally {
    await reader.close();
  }
}

/** Being gone resolves nothing: whoever took the message may not have done its work. */
async function markGone({ desk, source: { name } }: Link, pass: Pass, upTo: number): Promise<void> {
  for await (const letters of pagesOf(desk.store.deadLetters, { queue: name, place: "broker", upTo })) {
    const missing = idsOf(letters).filter((id) => !pass.seen.has(id));
    if (missing.length === 0) continue;
    await desk.store.deadLetters.write(async (writer) => {
      const ids = await revise(writer, missing, ({ place }) => place === "broker" && { place: "gone" });
      await writer.record(
        {
          at: Date.now(),
          actor: GOODPUT,
          action: "find gone",
          about: name,
          note: "Something else took it from the broker.",
        },
        ids,
      );
    });
  }
}

/** Records a queue's depth and, where that does no harm, its messages. With `partly`, a replay is holding some of them.
 * Gives how many it read. */
export async function look(link: Link, stop: AbortSignal, partly = false): Promise<number> {
  const { desk, source } = link;
  const broker = await link.broker();
  const upTo = await desk.store.deadLetters.lastId();
  const { depth, harm } = await broker.inspect();
  let unread = harm ?? null;
  const pass = new Pass(desk, "broker");
  if (!harm) {
    for await (const [batch] of batchesOf(broker, "look")) {
      await pass.take(link.sightingsOf(batch, Date.now()), Date.now());
      if (stop.aborted) return 0;
      if (broker.incremental || pass.seen.size < MOST_LOOKED_AT) continue;
      unread = `only its first ${formatCount(MOST_LOOKED_AT)} are read`;
      break;
    }
    // Another reader may have been holding some.
    const whole = !partly && !unread && !broker.incremental && (await broker.inspect()).depth <= pass.seen.size;
    if (whole) await markGone(link, pass, upTo);
  }
  const needsCustody = unread !== null && broker.restore !== undefined;
  await desk.store.deadLetters.write((writer) =>
    reviseSource(writer, source.name, (known) => ({
      depth: partly && !harm ? known.depth : depth,
      unread,
      needsCustody,
      checkedAt: Date.now(),
      failure: null,
    })),
  );
  return pass.seen.size;
}
