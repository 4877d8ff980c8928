import { findTraits } from "../../brokers";
import {
  type DeadLetter,
  type DeadLetterChange,
  type DeadLetterPlace,
  type DeadLetterReader,
  type DeadLetterWriter,
  type DescribedMessage,
  isOpen,
} from "../../store/dead-letters/store";
import type { AppContext } from "../context";
import { type Judgement, judgeDeadLetters, putNewCauses, toStoredJudgement } from "../verdicts/judge";
import { countLacking, nothingLacking } from "./lacking";
import type { MaskedMessage, ReadMessage } from "./masked-message";
import { findMatches } from "./match";
import { findNewFacts, hasBetterContent } from "./new-facts";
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
  readonly lacking = nothingLacking();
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
    let letters: DeadLetter[] | undefined;
    // Judging is too slow to do inside the write. If another writer changes a match meanwhile, start again.
    while (!letters) {
      const expected = await this.#findMatches(deadLetters, maskedMessages);
      const judged = await this.#judge(maskedMessages, expected, now);
      const hasMoved = (known: DeadLetter | undefined, at: number): boolean =>
        this.#withNewLocation(known as DeadLetter, maskedMessages[at] as MaskedMessage) !== undefined;
      if (judged.size === 0 && !alongside && !expected.some(hasMoved)) letters = expected as DeadLetter[];
      else
        letters = await deadLetters.write(async (writer) => {
          const stored = await this.#store(writer, maskedMessages, judged, now);
          if (stored) await alongside?.(writer, stored);
          return stored;
        });
    }
    for (const { id } of letters) this.seen.add(id);
    for (const { described } of maskedMessages) countLacking(this.lacking, described);
    return letters;
  }

  /** Judges the messages that are new, and those that add facts to their dead letters. */
  async #judge(
    maskedMessages: MaskedMessage[],
    matches: (DeadLetter | undefined)[],
    now: number,
  ): Promise<Map<MaskedMessage, Judgement>> {
    const subjects = new Map<MaskedMessage, DescribedMessage>();
    for (const [at, maskedMessage] of maskedMessages.entries()) {
      const known = matches[at];
      const facts = known && this.#findNewFacts(known, maskedMessage.described);
      if (!known || facts) subjects.set(maskedMessage, known ? { ...known, ...facts } : maskedMessage.described);
    }
    const judgements = await judgeDeadLetters(this.app, [...subjects.values()], now);
    return new Map(Array.from(subjects.keys(), (maskedMessage, at) => [maskedMessage, judgements[at] as Judgement]));
  }

  #findNewFacts(known: DeadLetter, message: ReadMessage): Partial<DeadLetter> | undefined {
    const facts = findNewFacts(known, message);
    // A message without a time that has come back to the queue may have died again, after its cause was marked fixed.
    const isBack = known.place === "gone" && READS_BROKER.includes(this.place);
    return isBack && known.timeOf === "sighting" ? { deadAt: message.deadAt, ...facts } : facts;
  }

  async #findMatches(reader: DeadLetterReader, maskedMessages: MaskedMessage[]): Promise<(DeadLetter | undefined)[]> {
    // There is nothing to look up if this reading has already met every dead letter.
    if ((await reader.lastId()) === this.seen.size) return [];
    return findMatches(
      reader,
      maskedMessages.map(({ described }) => described),
      (known) => !this.seen.has(known.id) && (!READS_BROKER.includes(this.place) || mayBeWithBroker(known)),
    );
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

  /** Returns the dead letter with all that the message adds to it, or undefined if the message adds nothing. */
  #update(known: DeadLetter, maskedMessage: MaskedMessage, judgement: Judgement | undefined): DeadLetter | undefined {
    const moved = this.#withNewLocation(known, maskedMessage);
    const facts = judgement && this.#findNewFacts(known, maskedMessage.described);
    if (!facts) return moved;
    // A closed dead letter keeps the verdict on which it was closed.
    const verdict = isOpen(known.status) ? judgement.verdict : known.verdict;
    return { ...(moved ?? known), ...facts, ...toStoredJudgement(judgement), verdict };
  }

  /** Returns undefined, and writes nothing, if a message that had a match when it was judged has none now. */
  async #store(
    writer: DeadLetterWriter,
    maskedMessages: MaskedMessage[],
    judged: Map<MaskedMessage, Judgement>,
    now: number,
  ): Promise<DeadLetter[] | undefined> {
    const matches = await this.#findMatches(writer, maskedMessages);
    if (maskedMessages.some((maskedMessage, at) => !matches[at] && !judged.has(maskedMessage))) return undefined;
    const changes: DeadLetterChange[] = [];
    const contents: Parameters<typeof writer.putContents>[0] = [];
    let id = await writer.lastId();
    const letters = maskedMessages.map((maskedMessage, at): DeadLetter => {
      const { described, content } = maskedMessage;
      const [before, judgement] = [matches[at], judged.get(maskedMessage)];
      const after = before
        ? this.#update(before, maskedMessage, judgement)
        : newLetter(++id, described, judgement as Judgement, this.place);
      if (after) changes.push({ before, after });
      if (after && (!before || (judgement && hasBetterContent(before, described)))) contents.push([after.id, content]);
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
    this.added += changes.filter(({ before }) => !before).length;
    return letters;
  }
}
