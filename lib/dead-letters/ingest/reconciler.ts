import { findTraits } from "../../brokers";
import { groupBy } from "../../collections";
import type {
  DeadLetter,
  DeadLetterChange,
  DeadLetterPlace,
  DeadLetterWriter,
  DescribedMessage,
} from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { type Judgement, judgeDeadLetters, putNewCauses, toStoredJudgement } from "../verdicts/judge";
import type { MaskedMessage } from "./masked-message";
import { closeSuperseded } from "./superseded";

const READS_BROKER: DeadLetterPlace[] = ["broker", "taking"];

/** Whether a message that was read from a broker could be this dead letter, which has the same fingerprint. */
function mayBeWithBroker({ place, format }: DeadLetter): boolean {
  // If the broker gives messages no identity, then once a message has left the queue, an identical one is a second
  // message.
  return place !== "span" && !(findTraits({ format }).hasNoIdentity && (place === "custody" || place === "replayed"));
}

// `described` is turned into the dead letter in place, because copying an object of this size costs more than storing
// it.
const newLetter = (id: number, described: DescribedMessage, judgement: Judgement, place: DeadLetterPlace): DeadLetter =>
  Object.assign(described, toStoredJudgement(judgement), {
    id,
    place,
    status: "unclaimed" as const,
    owner: null,
    closedAt: null,
    sent: null,
  });

/**
 * Matches the messages from one reading of an export or a queue to the stored dead letters, and adds the new ones. A
 * message matches the dead letter that an earlier reading stored for it, but identical messages within one reading are
 * distinct.
 */
export class Reconciler {
  added = 0;
  readonly seen = new Set<number>();

  constructor(
    private readonly app: AppContext,
    private readonly place: DeadLetterPlace,
  ) {}

  /** Returns the dead letter of each message. `alongside` writes in the same commit. */
  async reconcile(
    maskedMessages: MaskedMessage[],
    now: number,
    alongside?: (writer: DeadLetterWriter, letters: DeadLetter[]) => Promise<void>,
  ): Promise<DeadLetter[]> {
    const { deadLetters } = this.app.store;
    const expected = await this.#findMatches(deadLetters, maskedMessages);
    const unchanged = expected.every(
      (known, at) => known && !this.#withNewLocation(known, maskedMessages[at] as MaskedMessage),
    );
    const fresh = maskedMessages.filter((_, at) => !expected[at]);
    const judgements = await judgeDeadLetters(
      this.app,
      fresh.map(({ described }) => described),
      now,
    );
    const judged = new Map(fresh.map((maskedMessage, at) => [maskedMessage, judgements[at] as Judgement]));

    const letters =
      unchanged && !alongside
        ? (expected as DeadLetter[])
        : await deadLetters.write(async (writer) => {
            const stored = await this.#store(writer, maskedMessages, judged, now);
            await alongside?.(writer, stored);
            return stored;
          });
    for (const { id } of letters) this.seen.add(id);
    return letters;
  }

  async #findMatches(
    reader: Pick<DeadLetterWriter, "find">,
    maskedMessages: MaskedMessage[],
  ): Promise<(DeadLetter | undefined)[]> {
    const all = await reader.find(
      "fingerprint",
      maskedMessages.map(({ described }) => described.fingerprint),
    );
    const free = all.filter(
      (known) => !this.seen.has(known.id) && (!READS_BROKER.includes(this.place) || mayBeWithBroker(known)),
    );
    const waiting = groupBy(free, ({ fingerprint }) => fingerprint);
    return maskedMessages.map(({ described: { fingerprint, queue, queueGuessed, replayOf } }) => {
      const own = waiting.get(fingerprint) ?? [];
      // A replayed message that dies again may differ from its first death only in the header that Goodput added.
      const at = own.findIndex(
        (known) => known.replayOf === replayOf && (known.queue === queue || known.queueGuessed || queueGuessed),
      );
      return at < 0 ? undefined : own.splice(at, 1)[0];
    });
  }

  /**
   * Returns the dead letter with its new place or queue name, or undefined if neither changes. An export does not show
   * where a message is now, but it may name the queue.
   */
  #withNewLocation(known: DeadLetter, { described }: MaskedMessage): DeadLetter | undefined {
    const place =
      !READS_BROKER.includes(this.place) || (known.place === "replayed" && this.place === "broker")
        ? known.place
        : this.place;
    const named = known.queueGuessed && !described.queueGuessed;
    if (place === known.place && !named) return undefined;
    const { queue, body, origin } = described;
    return { ...known, place, ...(named && { queue, queueGuessed: false }), body, origin: known.origin ?? origin };
  }

  async #store(
    writer: DeadLetterWriter,
    maskedMessages: MaskedMessage[],
    judged: Map<MaskedMessage, Judgement>,
    now: number,
  ): Promise<DeadLetter[]> {
    const matches = await this.#findMatches(writer, maskedMessages);
    const changes: DeadLetterChange[] = [];
    const contents: Parameters<typeof writer.putContents>[0] = [];
    let id = await writer.lastId();
    const letters = maskedMessages.map((maskedMessage, at): DeadLetter => {
      const before = matches[at];
      const after = before
        ? this.#withNewLocation(before, maskedMessage)
        : newLetter(++id, maskedMessage.described, judged.get(maskedMessage) as Judgement, this.place);
      if (after) changes.push({ before, after });
      if (!before) contents.push([id, maskedMessage.content]);
      return after ?? (before as DeadLetter);
    });
    await putNewCauses(writer, [...judged.values()]);
    await writer.put(changes);
    await writer.putContents(contents);
    // A dead letter that was only imported or posted can supersede another once its original is found.
    const isNew = ({ place }: DeadLetter, before: DeadLetter | undefined): boolean =>
      !before || (before.place !== place && (before.place === "export" || before.place === "posted"));
    await closeSuperseded(
      writer,
      letters.filter((letter, at) => isNew(letter, matches[at])),
      now,
    );
    this.added += contents.length;
    return letters;
  }
}
