import { sum } from "../../collections";
import { committed } from "../../ledger/work";
import type { DeadLetter, DeadLetterWriter, Replay, ReplayItem, Sent, Verdict } from "../../store/dead-letters";
import { type Delivery, NotSentError } from "../brokers/broker";
import { idsOf, revise } from "../desk";
import type { Judgement } from "../judge";
import type { Link } from "../link";
import { MARKS } from "../message";
import { review } from "../review";
import { COPY, copyKeyOf, obstacleTo, targetOf } from "./eligibility";

/** A planned dead letter, with its original in hand. */
export interface Candidate {
  id: number;
  planned: Verdict;
  original: unknown;
  /** Set if it came from the broker, and not from custody. */
  delivery?: Delivery;
}

/** Confirmed, perhaps under a new id; in doubt; or refused. */
type Ending = Pick<Sent, "as"> | "doubt" | { before: Sent | null };

export interface Result {
  sent: Candidate[];
  /** The first failure to send, which stops the replay. */
  failure: unknown;
}

export const duplicatesIn = ({ joined }: Judgement): number =>
  sum((joined?.operation.steps ?? []).map(({ attempts }) => Math.max(0, attempts.filter(committed).length - 1)));

async function copiesSentAmong(
  writer: DeadLetterWriter,
  letters: DeadLetter[],
): Promise<Map<string | undefined, number>> {
  const twins = [
    ...(await writer.find(
      "messageId",
      letters.flatMap(({ messageId }) => messageId ?? []),
    )),
    ...(await writer.find(
      "operation",
      letters.flatMap(({ messageId, operation }) => (messageId === null && operation?.text) || []),
    )),
  ];
  const live = twins.filter(({ sent, status }) => sent && sent.state !== "copy" && status !== "replaced");
  return new Map(live.map((twin) => [copyKeyOf(twin), twin.id]));
}

/** Decides by each one's state at this moment, and commits that it is being sent before it is. */
async function claim(link: Link, replay: Replay, candidates: Candidate[], now: number): Promise<DeadLetter[]> {
  const { desk, source } = link;
  const before = await desk.store.deadLetters.letters(idsOf(candidates));
  const judgements = await review(desk, before, now);
  const judged = new Map(before.map(({ id }, at) => [id, judgements[at] as Judgement]));
  const planned = new Map(candidates.map((each) => [each.id, each.planned]));

  return desk.store.deadLetters.write(async (writer) => {
    if ((await writer.replay(replay.id))?.state !== "running") return [];
    const letters = await writer.letters(idsOf(candidates));
    const copies = await copiesSentAmong(writer, letters);
    const items = letters.map((letter): Omit<ReplayItem, "verdict"> => {
      const { id, sent } = letter;
      const key = copyKeyOf(letter);
      const why =
        key !== undefined && (copies.get(key) ?? id) !== id
          ? COPY
          : sent && sent.at > replay.plannedAt
            ? "another replay has sent it"
            : obstacleTo(letter, judged.get(id)?.verdict as Verdict, planned.get(id) as Verdict, replay, source);
      if (!why) copies.set(key, id);
      return { replay: replay.id, letter: id, state: why ? "skipped" : "sending", why: why ?? "" };
    });
    const states = new Map(
      items.map(({ letter, why }) => [
        letter,
        why === COPY ? ("copy" as const) : why ? undefined : ("sending" as const),
      ]),
    );
    await writer.moveItems(items);
    await revise(writer, idsOf(letters), ({ id }) => {
      const [state, judgement] = [states.get(id), judged.get(id) as Judgement];
      return (
        state && {
          sent: {
            state,
            replay: replay.id,
            at: now,
            deliveries: judgement.own.tries.length,
            duplicates: duplicatesIn(judgement),
          },
        }
      );
    });
    return letters.filter(({ id }) => states.get(id) === "sending");
  });
}

/** Records what became of sends that were begun. One that the broker refused is as it was before. */
export async function conclude(writer: DeadLetterWriter, replay: Replay, endings: Map<number, Ending>): Promise<void> {
  const stateOf = (id: number): "sent" | "doubt" | "waiting" => {
    const ending = endings.get(id);
    return ending === "doubt" ? ending : ending && "before" in ending ? "waiting" : "sent";
  };
  const ids = await revise(writer, [...endings.keys()], ({ id, sent }) => {
    const ending = endings.get(id);
    if (ending === "doubt") return { sent: { ...(sent as Sent), state: "doubt" } };
    return ending && "before" in ending
      ? { sent: ending.before }
      : { sent: { ...(sent as Sent), ...ending, state: "sent" }, place: "replayed" };
  });
  // The ledger may have seen one complete already.
  const unsettled = (await writer.letters(ids)).filter(({ status }) => status !== "resolved");
  await writer.moveItems(unsettled.map(({ id }) => ({ replay: replay.id, letter: id, state: stateOf(id), why: "" })));
  for (const [state, action] of [
    ["sent", "replay"],
    ["doubt", "replay, in doubt"],
  ] as const) {
    const own = ids.filter((id) => stateOf(id) === state);
    if (own.length > 0)
      await writer.record(
        { at: Date.now(), actor: replay.actor, action, about: `replay ${replay.id}`, note: replay.override ?? "" },
        own,
      );
  }
}

/** Publishes those that may still be sent, and waits for the broker to confirm each. */
export async function send(link: Link, replay: Replay, candidates: Candidate[], now: number): Promise<Result> {
  const broker = await link.broker();
  const byId = new Map(candidates.map((each) => [each.id, each]));
  const result: Result = { sent: [], failure: undefined };
  const publish = async (letter: DeadLetter): Promise<[number, Ending]> => {
    const candidate = byId.get(letter.id) as Candidate;
    const marks = { [MARKS.kind]: "replay", [MARKS.replayOf]: String(letter.id) };
    try {
      const as = await broker.publish(targetOf(letter, link.source) as string, candidate.original, marks);
      result.sent.push(candidate);
      return [letter.id, { as }];
    } catch (error) {
      result.failure ??= error;
      return [letter.id, error instanceof NotSentError ? { before: letter.sent } : "doubt"];
    }
  };
  const endings = await Promise.all((await claim(link, replay, candidates, now)).map(publish));
  if (endings.length > 0)
    await link.desk.store.deadLetters.write((writer) => conclude(writer, replay, new Map(endings)));
  return result;
}
