// Does what a person on call would do, through Goodput's API.

import { setTimeout } from "node:timers/promises";
import { parse } from "csv-parse/sync";
import type { DeadLetterItem, DeadLetterList } from "../../lib/dead-letters/audit/list";
import type { DeadLetterSummary, QueueRow } from "../../lib/dead-letters/audit/summary";
import type { ReplayDetail } from "../../lib/dead-letters/replay/plan";
import type { Status, Verdict } from "../../lib/store/dead-letters/store";
import type { Product } from "../../test/support/product";

/** A row of the audit, whose verdict is worked out when the audit is written. */
export interface AuditRow {
  id: string;
  verdict: Verdict;
  cause: string;
  defect: string;
  effect: string;
}

/** Nobody can fix an order with no quantity. These are the words in which the workers refuse it. */
const INVALID_INPUT = /quantity must be positive|IllegalArgumentException|ValueError|RangeError/;
const PAUSE_MS = 2000;

export class TrialOperator {
  constructor(
    private readonly goodput: Product,
    private readonly queue: string,
    private readonly log: (text: string) => void,
  ) {}

  /** Asks again while Goodput is down. */
  async #ask(path: string, body?: object): Promise<string> {
    const request = body && { method: "POST", body: JSON.stringify({ actor: "operator", ...body }) };
    for (; ; await setTimeout(PAUSE_MS)) {
      const answer = await fetch(`${this.goodput.dashboard}/api/${path}`, request)
        .then(async (response) => ({ ok: response.ok, text: await response.text() }))
        .catch(() => undefined);
      if (answer?.ok) return answer.text;
      if (answer) throw new Error(`${path}: ${answer.text}`);
    }
  }

  async #askJson<T>(path: string, body?: object): Promise<T> {
    return JSON.parse(await this.#ask(path, body));
  }

  async #readSource(): Promise<QueueRow["source"] | undefined> {
    return (await this.#askJson<DeadLetterSummary>("dead-letters/summary")).queues[0]?.source;
  }

  async #waitForCustody(): Promise<string | undefined> {
    for (; ; await setTimeout(PAUSE_MS)) {
      const state = (await this.#readSource())?.task?.state;
      if (state !== "waiting" && state !== "running") return state;
    }
  }

  async #changeCustody(action: "take" | "return", replay?: number): Promise<void> {
    do {
      await this.#waitForCustody();
      await this.#ask("dead-letters/custody", { queue: this.queue, action, replay });
    } while ((await this.#waitForCustody()) !== "done");
  }

  /** Returns when Goodput has read the queue as it is now. Takes custody if that is the only way to read it. */
  async readQueue(): Promise<void> {
    for (const since = Date.now(); ; await setTimeout(PAUSE_MS)) {
      const source = await this.#readSource();
      if (source?.needsCustody) return this.#changeCustody("take");
      if ((source?.checkedAt ?? 0) > since && !source?.failure) return;
    }
  }

  /** Puts every original that only Goodput holds back on the dead-letter queue. */
  async returnOriginals(): Promise<void> {
    const { replays } = await this.#askJson<{ replays: { id: number }[] }>("replays");
    for (const { id } of replays) {
      const { kept, returnable } = await this.#askJson<ReplayDetail>(`replays/${id}`);
      if (kept > 0 && returnable) await this.#changeCustody("return", id);
    }
    if ((await this.list()).some(({ place }) => place === "custody")) await this.#changeCustody("return");
  }

  async markCausesFixed(): Promise<void> {
    const { causes } = await this.#askJson<DeadLetterSummary>("dead-letters/summary");
    for (const { id, cause } of causes)
      if (id !== null && !INVALID_INPUT.test(cause)) await this.#ask(`dead-letters/causes/${id}`, { fixed: true });
  }

  async readAudit(): Promise<AuditRow[]> {
    return parse(await this.#ask("dead-letters/export"), { columns: true, bom: true });
  }

  /** With no status, lists the open dead letters. */
  async list(status?: Status): Promise<DeadLetterItem[]> {
    const letters: DeadLetterItem[] = [];
    const query = new URLSearchParams({ limit: "10000", ...(status && { status }) });
    for (;;) {
      const { deadLetters, next } = await this.#askJson<DeadLetterList>(`dead-letters?${query}`);
      letters.push(...deadLetters);
      if (next === null) return letters;
      query.set("cursor", next);
    }
  }

  /**
   * Replays what is safe, and resumes the replay whenever it stops. With an override, replays everything. `onProgress`
   * gets the share of the plan that has been sent. Returns how many messages were planned.
   */
  async replay(override: string | null, onProgress: (share: number) => void): Promise<number> {
    const filter = { queue: this.queue };
    const plan = await this.#askJson<ReplayDetail>("replays", { filter, override, unwatched: override !== null });
    const path = `replays/${plan.replay.id}`;
    for (; ; await setTimeout(PAUSE_MS)) {
      const { replay, counts } = await this.#askJson<ReplayDetail>(path);
      if (replay.state === "finished") return plan.counts.waiting;
      onProgress(1 - counts.waiting / plan.counts.waiting);
      if (replay.state === "running") continue;
      const action = replay.state === "planned" ? "start" : "resume";
      this.log(`${action} replay ${replay.id} with ${counts.waiting} waiting. ${replay.why}`);
      // If Goodput is killed before it answers, the repeated request is refused. The next turn reads the state again.
      await this.#ask(path, { action }).catch(({ message }) => this.log(message));
    }
  }
}
