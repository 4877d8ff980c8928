import { setTimeout } from "node:timers/promises";
import { plural } from "../../format";
import { waitUntilCaughtUp } from "../../store/accounting-status";
import type { Replay } from "../../store/dead-letters/store";
import type { BrokerConnection } from "../connection";
import type { AppContext } from "../context";
import { pollQueue } from "../ingest/poll";
import { updateIfRunning } from "./control";
import { choosePace, findReasonToStop, type GuardInput, type ReplayLimits } from "./guard";
import { ReplayMonitor } from "./monitor";
import { OriginalFinder } from "./originals";
import { requireReplayableSource } from "./plan";
import { markUnfinishedInDoubt, sendCandidates } from "./send";

const TICK_MS = 100;
const CHECK_MS = 500;
const LARGEST_BATCH = 1000;
/** Spans arrive about this late, so this many seconds' worth of messages may be under way without having been seen. */
const UNSEEN_SECONDS = 10;

type ReplayEnding = Pick<Replay, "state" | "why">;

/** One run of a replay, from when the replay is started or resumed until it ends or is stopped. */
class ReplayRun {
  readonly #monitor: ReplayMonitor;
  #pace = { perSecond: 0, room: 0, why: "" };
  #credit = 0;
  #drained = false;
  #hasPolledForCanary = false;

  constructor(
    private readonly connection: BrokerConnection,
    private readonly replay: Replay,
    private readonly limits: ReplayLimits,
    private readonly finder: OriginalFinder,
  ) {
    this.#monitor = new ReplayMonitor(connection.app, replay, (id) => finder.order.block(id));
  }

  /**
   * Runs the replay and returns how it ended. Returns undefined if a person interrupted it, or if the server is
   * stopping.
   */
  async run(stop: AbortSignal): Promise<ReplayEnding | undefined> {
    const due = { check: 0, poll: Date.now() + this.connection.source.pollSeconds * 1000 };
    try {
      for (let last = Date.now(); !stop.aborted; await setTimeout(Math.max(0, last + TICK_MS - Date.now()))) {
        const now = Date.now();
        if (now >= due.check) {
          const why = await this.#check(now, stop);
          if (why) return { state: "stopped", why };
          if (this.#drained && (this.replay.unwatched || this.#monitor.underWay === 0))
            return { state: "finished", why: "" };
          const { perSecond, why: doing } = this.#pace;
          if (
            !(await this.connection.app.store.deadLetters.write((writer) =>
              updateIfRunning(writer, this.replay.id, { perSecond, why: doing }),
            ))
          )
            return undefined;
          due.check = Date.now() + CHECK_MS;
        }
        if (now >= due.poll) {
          await pollQueue(this.connection, stop, true);
          due.poll = Date.now() + this.connection.source.pollSeconds * 1000;
        }
        if (!(await this.#send(now - last))) return undefined;
        last = now;
      }
      return undefined;
    } finally {
      await this.finder.close().catch(() => {});
    }
  }

  /**
   * A failure can look like a success in spans, so the canary passes only after a poll shows that it was not
   * dead-lettered again.
   */
  async #observe(now: number, stop: AbortSignal): Promise<GuardInput> {
    const observed = await this.#monitor.observe(now);
    if (this.replay.unwatched || this.#hasPolledForCanary || observed.outcomes.done < this.limits.canary)
      return observed;
    this.#hasPolledForCanary = true;
    await pollQueue(this.connection, stop, true);
    return this.#monitor.observe(Date.now());
  }

  async #check(now: number, stop: AbortSignal): Promise<string | undefined> {
    const { limits } = this;
    const observed = await this.#observe(now, stop);
    if (this.replay.unwatched) {
      this.#pace = {
        perSecond: limits.maxPerSecond,
        room: Infinity,
        why: "Sending at the cap, without waiting for the ledger.",
      };
      return findReasonToStop(
        { ...observed, telemetryFault: null, outcomes: { ...observed.outcomes, silentMs: 0, done: Infinity } },
        limits,
      );
    }
    const { done } = observed.outcomes;
    const perSecond = choosePace(observed, limits);
    const canary = done < limits.canary;
    const room = canary
      ? limits.canary - this.#monitor.underWay - done
      : Math.ceil(perSecond * UNSEEN_SECONDS) - this.#monitor.underWay;
    const waiting = `Waiting for the ledger to see ${plural(this.#monitor.underWay, "replay")} end.`;
    const why = canary
      ? "The canary goes first."
      : this.#drained || (room <= 0 && perSecond > 0)
        ? waiting
        : perSecond === 0
          ? "Live work leaves the consumer no spare capacity."
          : "";
    this.#pace = { perSecond, room, why };
    return findReasonToStop(observed, limits);
  }

  /**
   * Returns false if a person has interrupted the run. The run must then end even if the replay is resumed at once,
   * because the messages that it had taken would be overtaken by the next ones.
   */
  async #send(elapsedMs: number): Promise<boolean> {
    const { perSecond, room } = this.#pace;
    // The credit is capped, so that a pause is not followed by a burst above the limit.
    this.#credit = Math.min(1 + perSecond / 4, this.#credit + (perSecond * elapsedMs) / 1000);
    const count = Math.min(Math.floor(this.#credit), room, LARGEST_BATCH);
    if (count <= 0 || this.#drained) return true;
    const candidates = await this.finder.take(count);
    this.#drained = candidates.length < count;
    if (candidates.length === 0) return true;
    // Wait for the ledger, so that a verdict does not miss a success that has been received but not yet counted.
    if (!(await waitUntilCaughtUp(this.connection.app.store, Infinity, this.limits.silentSeconds * 1000)))
      throw new Error("the ledger is too far behind to check verdicts");
    const result = await sendCandidates(this.connection, this.replay, this.finder, candidates);
    if (!result) return false;
    const { sent, failure } = result;
    this.#monitor.addSent(sent, Date.now());
    this.#credit -= sent.length;
    this.#pace.room -= sent.length;
    if (failure) throw failure;
    return true;
  }
}

export async function runReplay(connection: BrokerConnection, replay: Replay, stop: AbortSignal): Promise<void> {
  const { replay: limits } = requireReplayableSource(connection.app, replay.queue);
  const ending = await OriginalFinder.open(connection, replay)
    .then((finder) => new ReplayRun(connection, replay, limits, finder).run(stop))
    .catch(async (error): Promise<ReplayEnding> => {
      await connection.close();
      return { state: "stopped", why: `It could not go on: ${connection.describe(error)}.` };
    });
  await connection.app.store.deadLetters.write(async (writer) => {
    await markUnfinishedInDoubt(writer, replay);
    if (ending) await updateIfRunning(writer, replay.id, { ...ending, perSecond: 0 });
  });
}

/**
 * Runs at start-up. Running replays are stopped until a person resumes them, and a send that was under way is marked as
 * in doubt.
 */
export function recoverReplays({ store: { deadLetters } }: AppContext): Promise<void> {
  return deadLetters.write(async (writer) => {
    for (const replay of await writer.replays({}, 1000)) {
      await markUnfinishedInDoubt(writer, replay);
      await updateIfRunning(writer, replay.id, { state: "stopped", why: "Goodput restarted.", perSecond: 0 });
    }
  });
}
