import { BadQuestionError } from "../queries/question";
import type { CustodyTask, DeadLetterWriter, Place, SourceState } from "../store/dead-letters";
import type { Desk } from "./desk";
import type { Signed } from "./ownership";

/** The places in which Goodput has a message's original, and has not sent it. */
export const HELD: Place[] = ["taking", "custody"];

export const unchecked = (name: string): SourceState => ({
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
  const before = (await writer.sources()).find((state) => state.name === name) ?? unchecked(name);
  const after = { ...before, ...patch(before) };
  await writer.putSource(after);
  return after;
}

export const isUnderWay = (task: CustodyTask | null | undefined): boolean =>
  task?.state === "waiting" || task?.state === "running";

/** Asks the server's connector to take a queue's messages into custody, or to put them back. */
export function askCustody(
  { store, config }: Desk,
  queue: string,
  kind: CustodyTask["kind"],
  { actor, note }: Signed,
  now: number,
): Promise<SourceState> {
  const source = config.deadLetters.sources.find(({ name }) => name === queue);
  if (!source) throw new BadQuestionError(`queue: the configuration connects no queue named ${JSON.stringify(queue)}`);
  if (source.type !== "rabbitmq" && source.type !== "sqs")
    throw new BadQuestionError("this queue can be read without harm, so it needs no custody");
  return store.deadLetters.write(async (writer) => {
    if ((await writer.replays({ queue, state: "running" }, 1)).length > 0)
      throw new BadQuestionError("a replay of this queue is running: pause it first");
    await writer.record({ at: now, actor, action: `ask to ${kind} custody`, about: queue, note }, []);
    return reviseSource(writer, queue, ({ task }) => {
      if (isUnderWay(task))
        throw new BadQuestionError("custody of this queue is already changing: wait for that to end");
      return { task: { kind, actor, state: "waiting", count: 0, failure: null } };
    });
  });
}
