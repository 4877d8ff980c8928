// The order of the messages in each group, such as an SQS message group, a Kafka key or a Service Bus session. Replays
// and returns from custody both send in this order.
import type { BrokerSource } from "../brokers";
import { groupBy } from "../collections";
import { type DeadLetter, type DeadLetterReader, isOpen } from "../store/dead-letters/store";
import { readById } from "./read-by-id";
import { readPages } from "./records";

interface Group {
  members: Member[];
  /** The earliest member that later members must not overtake. */
  blocker?: Member;
}

interface Member extends Pick<DeadLetter, "id" | "body" | "replayOf"> {
  group: Group;
  /** The dead letter of the message's first death, and the position that the broker gave the message then. */
  firstId: number;
  position: bigint | undefined;
  index: number;
}

function nameGroup({ origin, order }: DeadLetter, { keepOrder }: BrokerSource): string | undefined {
  if (keepOrder === "none" || (!order && keepOrder === "groups")) return undefined;
  return JSON.stringify([origin, order?.key]);
}

const readPosition = ({ order }: DeadLetter): bigint | undefined =>
  order?.position !== undefined && /^\d+$/.test(order.position) ? BigInt(order.position) : undefined;

/** Whether this dead letter may still have to be sent, so that the later messages of its group must wait for it. */
export function holdsGroupBack({ status, place, verdict, sent }: DeadLetter): boolean {
  if (!isOpen(status) || place === "gone") return false;
  if (sent?.state === "doubt" || sent?.state === "sending") return true;
  if (verdict === "already_done" || verdict === "expired") return false;
  // A message that was sent is ahead of the later ones, unless it has failed or is back on the dead-letter queue.
  return !sent || !!sent.failed || (sent.state === "sent" && place !== "replayed");
}

/** A replayed message that dies again gets a later position from the broker, but it keeps its place in its group. */
async function inheritPositions(reader: DeadLetterReader, members: Member[]): Promise<void> {
  let heirs = members.filter(({ replayOf }) => replayOf !== null);
  while (heirs.length > 0) {
    const byAncestor = groupBy(heirs, ({ replayOf }) => replayOf as number);
    heirs = [];
    for await (const ancestors of readById(reader, [...byAncestor.keys()]))
      for (const ancestor of ancestors)
        for (const heir of byAncestor.get(ancestor.id) ?? []) {
          // The header that names the ancestor may have been written by another Goodput.
          if (ancestor.body !== heir.body || ancestor.id >= heir.firstId) continue;
          Object.assign(heir, { firstId: ancestor.id, position: readPosition(ancestor), replayOf: ancestor.replayOf });
          if (heir.replayOf !== null) heirs.push(heir);
        }
  }
}

/** If the broker did not give every member a position, the members are in the order in which they were first read. */
function sortMembers({ members }: Group): void {
  const positioned = members.every(({ position }) => position !== undefined);
  members.sort(
    (a, b) =>
      (positioned ? Number((a.position as bigint) - (b.position as bigint)) : 0) ||
      a.firstId - b.firstId ||
      a.id - b.id,
  );
  for (const [index, member] of members.entries()) member.index = index;
}

/** The groups of some chosen dead letters, as they were stored at one moment. */
export class GroupOrder {
  readonly #members = new Map<number, Member>();

  /** A dead letter that was not chosen is a member only if it holds its group back. */
  static async read(reader: DeadLetterReader, source: BrokerSource, chosen: number[]): Promise<GroupOrder> {
    const order = new GroupOrder();
    const groups = new Map<string | undefined, Group>();
    for await (const letters of readById(reader, chosen))
      for (const letter of letters) {
        const name = nameGroup(letter, source);
        if (name === undefined) continue;
        const group = groups.get(name) ?? { members: [] };
        groups.set(name, group);
        order.#add(letter, group);
      }
    if (groups.size === 0) return order;

    const others: number[] = [];
    for await (const letters of readPages(reader, { queue: source.name }))
      for (const letter of letters) {
        const group = groups.get(nameGroup(letter, source));
        if (!group || order.#members.has(letter.id) || !holdsGroupBack(letter)) continue;
        order.#add(letter, group);
        others.push(letter.id);
      }
    await inheritPositions(reader, [...order.#members.values()]);
    for (const group of groups.values()) sortMembers(group);
    for (const id of others) order.block(id);
    return order;
  }

  /** Records that the later messages of this dead letter's group must not be sent. */
  block(id: number): void {
    const member = this.#members.get(id);
    if (member && member.index < (member.group.blocker?.index ?? Infinity)) member.group.blocker = member;
  }

  /** Returns the earlier dead letter that this one must not overtake, if there is one. */
  findBlocker(id: number): number | undefined {
    const member = this.#members.get(id);
    const blocker = member?.group.blocker;
    return blocker && blocker.index < member.index ? blocker.id : undefined;
  }

  /** Splits dead letters into one list for each group, in the group's order. One that has no group is a list alone. */
  split(ids: number[]): number[][] {
    const readIndex = (id: number): number => this.#members.get(id)?.index ?? 0;
    return Array.from(groupBy(ids, (id) => this.#members.get(id)?.group ?? id).values(), (own) =>
      own.sort((a, b) => readIndex(a) - readIndex(b)),
    );
  }

  /** Returns the first of each group, then the second of each, and so on, so that a batch spreads over many groups. */
  interleave(ids: number[]): number[] {
    const turns = this.split(ids).flatMap((own) => own.map((id, turn) => ({ id, turn })));
    return turns.sort((a, b) => a.turn - b.turn).map(({ id }) => id);
  }

  /**
   * Sends the groups side by side, and each group's messages one at a time. If `send` resolves with false, the rest
   * of that group is not sent. Returns the messages that were not tried.
   */
  async sendInOrder(ids: number[], send: (id: number) => Promise<boolean>): Promise<number[]> {
    const sendGroup = async (own: number[]): Promise<number[]> => {
      for (const [at, id] of own.entries()) if (!(await send(id))) return own.slice(at + 1);
      return [];
    };
    return (await Promise.all(this.split(ids).map(sendGroup))).flat();
  }

  #add(letter: DeadLetter, group: Group): void {
    const { id, body, replayOf } = letter;
    const member = { id, body, replayOf, group, firstId: id, position: readPosition(letter), index: 0 };
    group.members.push(member);
    this.#members.set(id, member);
  }
}
