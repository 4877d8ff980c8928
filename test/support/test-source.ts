// One source of dead letters on a real store in this process. The test does the scheduler's work itself.
import { onTestFinished } from "vitest";
import { BrokerConnection } from "../../lib/dead-letters/connection";
import { Cipher } from "../../lib/dead-letters/custody/cipher";
import { runCustodyTask } from "../../lib/dead-letters/custody/task";
import { pollQueue } from "../../lib/dead-letters/ingest/poll";
import { runReplay } from "../../lib/dead-letters/replay/run";
import { REQUESTS } from "../../lib/requests";
import { TestApp } from "./test-app";

const RUNNING = new AbortController().signal;

export class TestSource {
  static async open(source) {
    const app = await TestApp.open({ deadLetters: { sources: [{ replay: { maxPerSecond: 1000 }, ...source }] } });
    const cipher = new Cipher("the test", () => "a secret of some length");
    const connection = new BrokerConnection(app, app.config.deadLetters.sources[0], cipher);
    onTestFinished(() => connection.close());
    return Object.assign(new TestSource(), { app, connection, store: app.store.deadLetters });
  }

  /** Plans an unwatched replay of these dead letters, or of all. */
  plan(ids, input = {}) {
    return this.ask("plan", { ...(ids ? { ids } : { filter: {} }), override: "a test", unwatched: true, ...input });
  }

  ask(name, input = {}) {
    return REQUESTS[name].answer(this.app, { actor: "ana", ...input }, Date.now());
  }

  poll() {
    return pollQueue(this.connection, RUNNING);
  }

  /** Starts or resumes a replay, and runs it until it is no longer running. */
  async run(id, input = {}) {
    await this.ask("control", { id, action: (await this.store.replay(id)).startedAt ? "resume" : "start", ...input });
    for (let replay = await this.store.replay(id); replay.state === "running"; replay = await this.store.replay(id))
      await runReplay(this.connection, replay, RUNNING);
    return this.ask("replay", { id });
  }

  async custody(action, input = {}) {
    const { task } = await this.ask("custody", { queue: this.connection.source.name, action, ...input });
    await runCustodyTask(this.connection, task, RUNNING);
    return (await this.store.sources())[0].task;
  }
}
