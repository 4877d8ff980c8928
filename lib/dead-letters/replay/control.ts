import { BadRequestError } from "../../queries/core/parameters";
import type { DeadLetterWriter, ItemState, Replay, ReplayState } from "../../store/dead-letters/store";
import type { ActorAndNote } from "../audit/ownership";
import type { AppContext } from "../context";
import { isUnderWay } from "../custody/state";
import { GOODPUT } from "../records";
import { requireReplayableSource } from "./plan";
import { explainSending, listItemsIn, recordForReplay } from "./trail";

export const CONTROLS = {
  start: { from: ["planned"], to: "running" },
  pause: { from: ["running"], to: "paused" },
  resume: { from: ["paused", "stopped"], to: "running" },
  abort: { from: ["planned", "running", "paused", "stopped"], to: "aborted" },
} satisfies Record<string, { from: ReplayState[]; to: ReplayState }>;

export type ReplayControl = keyof typeof CONTROLS;

const UNSENT: ItemState[] = ["waiting", "sending"];
const NOT_DONE: ItemState[] = ["sent", "doubt", "died"];

/**
 * Starts, pauses, resumes or aborts a replay. This only stores the new state, and the scheduler acts on it within a
 * moment.
 */
export function controlReplay(
  app: AppContext,
  id: number,
  action: ReplayControl,
  { actor, note }: ActorAndNote,
  now: number,
): Promise<void> {
  const { from, to } = CONTROLS[action];
  return app.store.deadLetters.write(async (writer) => {
    const replay = (await writer.replay(id)) as Replay;
    if (!(from as ReplayState[]).includes(replay.state))
      throw new BadRequestError(`cannot ${action} a replay that is ${replay.state}`);
    if (to === "running") {
      requireReplayableSource(app, replay.queue);
      const [other] = await writer.replays({ queue: replay.queue, state: "running" }, 1);
      if (other) throw new BadRequestError(`replay ${other.id} of this queue is running: wait for it, or pause it`);
      if (isUnderWay((await writer.sources()).find(({ name }) => name === replay.queue)?.task))
        throw new BadRequestError("custody of this queue is changing: wait for that to end");
    }
    const running = to === "running";
    await writer.putReplay({
      ...replay,
      state: to,
      why: running ? "" : `${actor} ${to} it.`,
      perSecond: 0,
      startedAt: replay.startedAt ?? (running ? now : null),
      startedBy: running ? actor : replay.startedBy,
    });
    // Once everything has been sent, the action concerns only the messages that the replay is waiting to see done.
    const unsent = await listItemsIn(writer, id, UNSENT);
    await recordForReplay(
      writer,
      id,
      { at: now, actor, action: `${action} replay`, note: note || (running ? explainSending(replay) : "") },
      unsent.length > 0 ? unsent : await listItemsIn(writer, id, NOT_DONE),
    );
  });
}

/** Changes a replay, unless a person has just changed its state. Returns whether the replay is still running. */
export async function updateIfRunning(writer: DeadLetterWriter, id: number, patch: Partial<Replay>): Promise<boolean> {
  const replay = (await writer.replay(id)) as Replay;
  if (replay.state !== "running") return false;
  await writer.putReplay({ ...replay, ...patch });
  if (!patch.state) return true;
  const [action, note, states]: [string, string, ItemState[]] =
    patch.state === "finished"
      ? ["finish replay", "No message is left to send.", [...NOT_DONE, "done"]]
      : ["stop replay", patch.why ?? "", [...UNSENT, ...NOT_DONE]];
  const entry = { at: Date.now(), actor: GOODPUT, action, note };
  await recordForReplay(writer, id, entry, await listItemsIn(writer, id, states));
  return false;
}
