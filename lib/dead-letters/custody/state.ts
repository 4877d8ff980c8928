// The stored state of a source, and the request that starts a custody task.
import { allowsCustody } from "../../brokers";
import { BadRequestError } from "../../queries/core/parameters";
import type { CustodyTask, DeadLetterPlace, DeadLetterWriter, SourceState } from "../../store/dead-letters/store";
import type { ActorAndNote } from "../audit/ownership";
import type { AppContext } from "../context";

/** The places in which Goodput holds a message's original and has not sent it. */
export const CUSTODY_PLACES: DeadLetterPlace[] = ["taking", "custody"];

/** A custody task, with the reason that its person gave. */
export type NotedTask = CustodyTask & { note?: string };

export const initialSourceState = (name: string): SourceState => ({
  name,
  depth: null,
  checkedAt: null,
  unread: null,
  needsCustody: false,
  failure: null,
  task: null,
});

export async function reviseSource(
  writer: DeadLetterWriter,
  name: string,
  patch: (state: SourceState) => Partial<SourceState>,
): Promise<SourceState> {
  const before = (await writer.sources()).find((state) => state.name === name) ?? initialSourceState(name);
  const after = { ...before, ...patch(before) };
  await writer.putSource(after);
  return after;
}

export const isUnderWay = (task: CustodyTask | null | undefined): boolean =>
  task?.state === "waiting" || task?.state === "running";

/**
 * Records a request to take a queue's messages into custody, or to return them. The scheduler carries out the request.
 */
export function askCustody(
  { store, config }: AppContext,
  queue: string,
  { kind, replay }: Pick<CustodyTask, "kind" | "replay">,
  { actor, note }: ActorAndNote,
  now: number,
): Promise<SourceState> {
  const source = config.deadLetters.sources.find(({ name }) => name === queue);
  if (!source) throw new BadRequestError(`queue: the configuration connects no queue named ${JSON.stringify(queue)}`);
  if (!allowsCustody(source))
    throw new BadRequestError(
      replay
        ? "this broker cannot take a dead letter back: plan another replay of them instead"
        : "this queue can be read without harm, so it needs no custody",
    );
  return store.deadLetters.write(async (writer) => {
    if (replay && (await writer.replay(replay))?.queue !== queue)
      throw new BadRequestError(`replay: this queue has no replay ${replay}`);
    if ((await writer.replays({ queue, state: "running" }, 1)).length > 0)
      throw new BadRequestError("a replay of this queue is running: pause it first");
    const about = replay ? `${queue}, replay ${replay}` : queue;
    await writer.record({ at: now, actor, action: `ask to ${kind} custody`, about, note }, []);
    return reviseSource(writer, queue, ({ task }) => {
      if (isUnderWay(task))
        throw new BadRequestError("custody of this queue is already changing: wait for that to end");
      const asked: NotedTask = { kind, replay, actor, note, state: "waiting", count: 0, failure: null };
      return { task: asked };
    });
  });
}
