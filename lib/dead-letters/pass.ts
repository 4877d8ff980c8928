import { groupBy } from "../collections";
import type { Change, DeadLetter, DeadLetterWriter, Described, Place } from "../store/dead-letters";
import type { Desk } from "./desk";
import { filed, type Judgement, judge, putNewCauses } from "./judge";
import type { Sighting } from "./sighting";
import { succeed } from "./succession";

const READS_BROKER: Place[] = ["broker", "taking"];

/** Whether a message that a broker gives could be this dead letter, which has its fingerprint. */
function mayBeWithBroker({ place, format }: DeadLetter): boolean {
  // RabbitMQ gives a message no identity. Once one has left the queue, another like it there is a second message.
  return place !== "span" && !(format === "rabbitmq" && (place === "custody" || place === "replayed"));
}

// What is described becomes the letter, as copying an object of this size costs more than storing it.
const newLetter = (id: number, described: Described, judgement: Judgement, place: Place): DeadLetter =>
  Object.assign(described, filed(judgement), {
    id,
    place,
    status: "unclaimed" as const,
    owner: null,
    closedAt: null,
    sent: null,
  });

/**
 * One reading of an export or a queue. A message is the dead letter that an earlier reading stored for it,
 * but identical messages within a reading are distinct.
 */
export class Pass {
  added = 0;
  readonly seen = new Set<number>();

  constructor(
    private readonly desk: Desk,
    private readonly place: Place,
  ) {}

  /** Gives each one's dead letter. `alongside` writes in the same commit. */
  async take(
    sightings: Sighting[],
    now: number,
    alongside?: (writer: DeadLetterWriter, letters: DeadLetter[]) => Promise<void>,
  ): Promise<DeadLetter[]> {
    const { deadLetters } = this.desk.store;
    const expected = await this.#matches(deadLetters, sightings);
    const unchanged = expected.every((known, at) => known && !this.#moved(known, sightings[at] as Sighting));
    const fresh = sightings.filter((_, at) => !expected[at]);
    const judgements = await judge(
      this.desk,
      fresh.map(({ described }) => described),
      now,
    );
    const judged = new Map(fresh.map((sighting, at) => [sighting, judgements[at] as Judgement]));

    const letters =
      unchanged && !alongside
        ? (expected as DeadLetter[])
        : await deadLetters.write(async (writer) => {
            const stored = await this.#store(writer, sightings, judged, now);
            await alongside?.(writer, stored);
            return stored;
          });
    for (const { id } of letters) this.seen.add(id);
    return letters;
  }

  async #matches(reader: Pick<DeadLetterWriter, "find">, sightings: Sighting[]): Promise<(DeadLetter | undefined)[]> {
    const all = await reader.find(
      "fingerprint",
      sightings.map(({ described }) => described.fingerprint),
    );
    const free = all.filter(
      (known) => !this.seen.has(known.id) && (!READS_BROKER.includes(this.place) || mayBeWithBroker(known)),
    );
    const waiting = groupBy(free, ({ fingerprint }) => fingerprint);
    return sightings.map(({ described: { fingerprint, queue, queueGuessed, replayOf } }) => {
      const own = waiting.get(fingerprint) ?? [];
      // A replay that dies again can differ from its first death in nothing but Goodput's mark.
      const at = own.findIndex(
        (known) => known.replayOf === replayOf && (known.queue === queue || known.queueGuessed || queueGuessed),
      );
      return at < 0 ? undefined : own.splice(at, 1)[0];
    });
  }

  /** An export says nothing of where a message is now, but may name its queue. */
  #moved(known: DeadLetter, { described }: Sighting): DeadLetter | undefined {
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
    sightings: Sighting[],
    judged: Map<Sighting, Judgement>,
    now: number,
  ): Promise<DeadLetter[]> {
    const matches = await this.#matches(writer, sightings);
    const changes: Change[] = [];
    const contents: Parameters<typeof writer.putContents>[0] = [];
    let id = await writer.lastId();
    const letters = sightings.map((sighting, at): DeadLetter => {
      const before = matches[at];
      const after = before
        ? this.#moved(before, sighting)
        : newLetter(++id, sighting.described, judged.get(sighting) as Judgement, this.place);
      if (after) changes.push({ before, after });
      if (!before) contents.push([id, sighting.content]);
      return after ?? (before as DeadLetter);
    });
    await putNewCauses(writer, [...judged.values()]);
    await writer.put(changes);
    await writer.putContents(contents);
    // One that was only imported or posted can stand for another once its bytes are found.
    const isNew = ({ place }: DeadLetter, before: DeadLetter | undefined): boolean =>
      !before || (before.place !== place && (before.place === "export" || before.place === "posted"));
    await succeed(
      writer,
      letters.filter((letter, at) => isNew(letter, matches[at])),
      now,
    );
    this.added += contents.length;
    return letters;
  }
}
