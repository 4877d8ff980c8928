import type { BrokerSource } from "../../brokers";
import type { DeadLetter, Replay, ReplayItem, SourceState, Verdict } from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { GroupOrder, holdsGroupBack } from "../group-order";
import { toIds } from "../records";
import { type Judgement, judgeDeadLetters } from "../verdicts/judge";
import { copyKey, findObstacle, findSentCopies, isCopyOf, locateOriginal, targetQueue } from "./eligibility";
import { COPY_REASON, heldReason } from "./reasons";

/** What a replay would do with one message. `why` is the reason for leaving it out, or "" if it would be sent. */
export interface Prediction extends Pick<ReplayItem, "letter" | "verdict" | "why"> {
  copyKey: string | undefined;
  target: string | null;
  services: string[];
}

/** Returns why the queue must not be read, by its latest poll. A queue that is only too long to poll can be read. */
const recallHarm = (state: SourceState | undefined): string | undefined =>
  state?.unread && !state.unread.startsWith("only its first") ? state.unread : undefined;

/** Works out what a replay would do with each message now. It writes nothing, and does not connect to the broker. */
export class Forecast {
  readonly #predictions: Prediction[] = [];
  readonly #blockers: number[] = [];

  constructor(
    private readonly app: AppContext,
    readonly source: BrokerSource,
    private readonly replay: Pick<Replay, "override" | "plannedAt">,
  ) {}

  get size(): number {
    return this.#predictions.length;
  }

  /** `readPlanned` returns the verdict that the operator saw. */
  async add(letters: DeadLetter[], readPlanned: (letter: DeadLetter) => Verdict, now: number): Promise<void> {
    const { app, source } = this;
    const { deadLetters } = app.store;
    const judgements = await judgeDeadLetters(app, letters, now);
    const stored = await deadLetters.inCustody(toIds(letters));
    const sentCopies = await findSentCopies(deadLetters, letters);
    const harm = recallHarm((await deadLetters.sources()).find(({ name }) => name === source.name));
    for (const [at, letter] of letters.entries()) {
      const { verdict, own } = judgements[at] as Judgement;
      const location = locateOriginal(letter, stored.has(letter.id), harm, source);
      const obstacle =
        findObstacle(letter, verdict, readPlanned(letter), this.replay, source) ??
        (typeof location === "object" ? location.why : undefined);
      if (obstacle && holdsGroupBack({ ...letter, verdict })) this.#blockers.push(letter.id);
      const key = copyKey(letter);
      this.#predictions.push({
        letter: letter.id,
        verdict,
        why: obstacle ?? (key !== undefined && isCopyOf(sentCopies.get(key), letter) ? COPY_REASON : ""),
        copyKey: key,
        target: targetQueue(letter, source),
        services: own.tries.map(({ layer }) => layer.to),
      });
    }
  }

  /** Applies the rules that concern several messages: the order of each group, and one send for all copies. */
  async finish(): Promise<Prediction[]> {
    const ids = this.#predictions.map(({ letter }) => letter);
    const order = await GroupOrder.read(this.app.store.deadLetters, this.source, ids);
    for (const id of this.#blockers) order.block(id);
    const copies = new Set<string>();
    for (const prediction of this.#predictions.filter(({ why }) => why === "")) {
      const blocker = order.findBlocker(prediction.letter);
      if (blocker) prediction.why = heldReason(blocker);
      else if (prediction.copyKey === undefined) continue;
      else if (copies.has(prediction.copyKey)) prediction.why = COPY_REASON;
      else copies.add(prediction.copyKey);
    }
    return this.#predictions;
  }
}
