import type { OperationKey } from "../../ledger/assembly/operation-key";

// The dead-letter store's interface and the records that it holds. Times are epoch milliseconds. Most of these records
// are stored as JSON, so renaming a field or a value changes the format.

export const VERDICTS = ["safe", "already_done", "effect_uncertain", "expired", "will_fail_again", "unknown"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** `replaced` means that a newer dead letter stands for the same message. */
export const STATUSES = ["unclaimed", "claimed", "resolved", "discarded", "replaced"] as const;
export type Status = (typeof STATUSES)[number];
export const isOpen = (status: Status): boolean => status === "unclaimed" || status === "claimed";

/** The actor that the audit trail names for what Goodput does by itself. */
export const GOODPUT = "Goodput";

/**
 * Where a message's original is.
 *
 * `taking`: it is in custody, and perhaps still with the broker.
 * `replayed`: it was sent back to its source queue, and a copy is kept until its work is seen to be done.
 * `gone`: the broker had it, and no longer does.
 * `export`, `span` and `posted`: the message is known only from a file, from telemetry, or from the application.
 */
export const PLACES = ["broker", "taking", "custody", "replayed", "gone", "export", "span", "posted"] as const;
export type DeadLetterPlace = (typeof PLACES)[number];

/** What a message says about its operation. */
export interface OperationClues {
  operationId?: string;
  scope?: string;
  traceId?: string;
  spanId?: string;
  deadline?: number;
}

/** A message's place among the messages of its source queue that must be handled in order. */
export interface MessageOrder {
  /** The message's group, session or key. It is stored as a hash. */
  key: string;
  /** A whole number in decimal digits, which rises within the group. */
  position?: string;
}

/** What is known of a dead letter from the message alone. All its text is masked. */
export interface DescribedMessage {
  /** The fingerprint is equal for the same death of the same message, however the message was read. */
  fingerprint: string;
  /** A hash of the message's body. */
  body: string;
  format: string;
  queue: string;
  /** The export did not name the queue, so `queue` is a guess. */
  queueGuessed: boolean;
  /** The queue on which the message died, and the consumer group there. */
  origin: string | null;
  group: string | null;
  messageId: string | null;
  deadAt: number;
  /**
   * The event whose time `deadAt` is. Some brokers do not record the death. "sighting" is when Goodput first read
   * the message.
   */
  timeOf: "death" | "sending" | "sighting";
  /** The application's error, and the broker's own reason for dead-lettering the message. */
  reason: string | null;
  brokerReason: string | null;
  /** The reason after `normaliseReason`, by which messages are grouped into causes. */
  gist: string | null;
  /** The message was delivered at least this many times. */
  attempts: number | null;
  clues: OperationClues;
  /** The id of the dead letter that this message is a replay of. */
  replayOf: number | null;
  order?: MessageOrder;
}

/** Whether the time of death is unknown. `deadAt` then only says that the message had died by that time. */
export const isUndated = ({ timeOf }: Pick<DescribedMessage, "timeOf">): boolean => timeOf === "sighting";

/**
 * The latest replay of a dead letter. The state is `sending` until the broker confirms. A `copy` was not sent, because
 * an identical message was.
 */
export interface Sent {
  state: "sending" | "sent" | "doubt" | "copy";
  replay: number;
  at: number;
  /** How many duplicate effects the ledger had seen in the message's operation at the time of sending. */
  duplicates: number;
  /** The message id that the broker assigned, if the id is new. */
  as?: string;
  /**
   * A delivery belongs to this replay if it started at `since` or later, unless its span id is in `known`. See
   * `isOfReplay`.
   */
  since?: number;
  known?: string[];
  /** The ledger has seen the replayed delivery fail. */
  failed?: boolean;
}

export interface DeadLetter extends DescribedMessage {
  id: number;
  status: Status;
  owner: string | null;
  closedAt: number | null;
  place: DeadLetterPlace;
  cause: number;
  verdict: Verdict;
  operation: OperationKey | null;
  sent: Sent | null;
  /** If the message died again after a replay, the record of that replay. */
  diedAfter?: Sent;
  /** The `Broker.hashIfFull` of the message, stored before the message was returned. */
  returnedAs?: string;
  /**
   * When retention removed the dead letter. It is then in no list and no count. What is left names it in the audit
   * trail, and matches the message if that is read again.
   */
  removedAt?: number;
}

export interface Content {
  /** Null if the payload is binary, or is not kept. */
  payload: string | null;
  bytes: number;
  /** `payload` holds only the beginning of the body. */
  cut: boolean;
  headers: Record<string, string>;
  history: { attempt: number; durationMs: number | null; error: string }[];
}

export interface Cause {
  /** A hash of the cause's text. */
  id: number;
  text: string;
  fixed: { at: number; actor: string; note: string } | null;
}

export interface AuditEntry {
  at: number;
  actor: string;
  action: string;
  /** What the action was about, such as a queue, a cause or a new owner. */
  about: string;
  note: string;
}

/** An entry as the audit trail holds it. */
export interface TrailEntry extends AuditEntry {
  id: number;
  /** How many dead letters the entry is about, in all and in each queue. */
  count: number;
  queues: { queue: string; count: number }[];
  /** An earlier release did not record the dead letters, so they were worked out when the store was upgraded. */
  inferred?: true;
  /** Who started the replay, if an earlier release recorded its sends under someone else. */
  startedBy?: string;
}

/** With `letter`, the queue and the actor are ignored. `before` is the id of an entry. */
export interface TrailFilter {
  letter?: number;
  queue?: string;
  actor?: string;
  before?: number;
}

export interface DeadLetterFilter {
  /**
   * Without a status, the filter matches the open dead letters. Removed dead letters match only "any" together with a
   * `messageId`.
   */
  status?: Status | "any";
  queue?: string;
  cause?: number;
  verdict?: Verdict;
  place?: DeadLetterPlace;
  owner?: string;
  messageId?: string;
  deadBefore?: number;
  /** Matches the dead letters that this replay was the last to send, and that it has not seen done. */
  replay?: number;
  /** The newest id that the client has seen. Newer dead letters do not match. */
  upTo?: number;
}

/**
 * What dead letters are counted by. For a verdict or a place, `Count.at` is an index into VERDICTS or PLACES. "afterFix"
 * counts those that came after their cause was marked fixed, and `at` is 1 if their time of death is unknown. For the
 * other facets, `at` is the number of the hour or minute in which they died, were first seen or were closed.
 */
export type Facet = "verdict" | "place" | "afterFix" | `${"died" | "seen"}${"Hour" | "Minute"}` | "closedHour";

export interface Count {
  queue: string;
  status: Status;
  cause: number;
  at: number;
  count: number;
}

export interface CustodyTask {
  kind: "take" | "return";
  /** If set, the task returns only the messages that this replay sent. */
  replay?: number;
  actor: string;
  /** The reason that the actor gave. */
  note?: string;
  state: "waiting" | "running" | "done" | "failed";
  count: number;
  /** How many times the task has been started since it last stored anything. */
  starts?: number;
  failure: string | null;
}

/** The latest known state of a configured source. */
export interface SourceState {
  name: string;
  depth: number | null;
  checkedAt: number | null;
  /** Why the queue's messages are not read, or null if they are. */
  unread: string | null;
  /** Polling could harm the queue's messages, so they can be read only by taking custody. */
  needsCustody: boolean;
  /** A message has shown that the queue counts each poll as a delivery. */
  counted?: boolean;
  failure: string | null;
  task: CustodyTask | null;
}

/** A replay is `paused` by a person. It is `stopped` when it has stopped itself. */
export type ReplayState = "planned" | "running" | "paused" | "stopped" | "aborted" | "finished";

export interface Replay {
  id: number;
  queue: string;
  state: ReplayState;
  /** Why the replay stopped, or what it is doing. */
  why: string;
  /** Who planned the replay, and who last started or resumed it. */
  actor: string;
  startedBy?: string;
  plannedAt: number;
  startedAt: number | null;
  /** The operator's reason for sending messages that are not safe. */
  override: string | null;
  /** The replay does not wait for the ledger to see the messages that it sends. */
  unwatched: boolean;
  /** The queues that the replay publishes to, and the services that consume those queues. */
  targets: string[];
  services: string[];
  perSecond: number;
}

export const ITEM_STATES = ["waiting", "sending", "sent", "done", "died", "doubt", "skipped"] as const;
export type ItemState = (typeof ITEM_STATES)[number];

export interface ReplayItem {
  replay: number;
  letter: number;
  state: ItemState;
  /** The verdict at the time when the plan was made. */
  verdict: Verdict;
  why: string;
}

/** A position in a list of dead letters, which is ordered by time of death and then by id. */
export type Position = [deadAt: number, id: number];

export interface DeadLetterReader {
  lastId(): Promise<number>;
  letters(ids: number[]): Promise<DeadLetter[]>;
  /** Returns the lowest id first. A search by `messageId` finds only dead letters that were replayed. */
  find(by: "fingerprint" | "operation" | "messageId", values: string[]): Promise<DeadLetter[]>;
  /** Returns the oldest first. */
  list(filter: DeadLetterFilter, after: Position | undefined, limit: number): Promise<DeadLetter[]>;
  /** Returns the ids of all the open dead letters of a cause that died by this time. */
  openIdsOfCause(cause: number, diedBy: number): Promise<number[]>;
  /**
   * Returns the dead letters that were closed before `closed`, the earliest first. One that has a stored original must
   * also have been closed before `withOriginal`. None is on its way into or out of custody.
   */
  closedBefore(times: { closed: number; withOriginal: number }, limit: number): Promise<DeadLetter[]>;
  content(id: number): Promise<Content | undefined>;
  /**
   * Returns the encrypted originals. One is stored for each message in custody, and for each replayed message that is
   * not done.
   */
  custody(ids: number[]): Promise<Map<number, Buffer>>;
  hasCustody(): Promise<boolean>;
  hasOriginalClosedBefore(time: number): Promise<boolean>;
  /** Returns the ids, among those given, that have a stored original. */
  inCustody(ids: number[]): Promise<Set<number>>;
  /** Counts the open dead letters that match the filter `replay` and have a stored original. */
  countKeptOriginals(replay: number): Promise<number>;
  /** Without `between`, returns a count for each `at`. With `between`, adds the counts up over that range of `at`. */
  counts(facet: Facet, between?: { from: number; to: number }): Promise<Count[]>;
  /**
   * Returns when the oldest open dead letter of each queue died. With "seen", returns the earliest first sighting of
   * those whose time of death is unknown.
   */
  oldest(kind: "died" | "seen"): Promise<Map<string, number>>;
  causes(ids: number[]): Promise<Map<number, Cause>>;
  causeCount(): Promise<number>;
  /** Returns the newest first. */
  audit(filter: TrailFilter, limit: number): Promise<TrailEntry[]>;
  /** Returns the entries about each of these dead letters, newest first. */
  auditOfLetters(ids: number[]): Promise<Map<number, TrailEntry[]>>;
  /** Returns the dead letters that an entry is about, lowest id first. */
  auditedLetters(
    entry: number,
    among: { queue?: string; after?: number },
    limit: number,
  ): Promise<Pick<DeadLetter, "id" | "messageId">[]>;
  /** Returns the first queues or people that the audit trail names, in the database's order. */
  auditNames(of: "queue" | "actor"): Promise<string[]>;
  sources(): Promise<SourceState[]>;
  /** Returns the newest first. `before` is the id of a replay. */
  replays(filter: Partial<Pick<Replay, "queue" | "state">> & { before?: number }, limit: number): Promise<Replay[]>;
  replay(id: number): Promise<Replay | undefined>;
  items(replay: number, state: ItemState, after: number, limit: number): Promise<ReplayItem[]>;
  itemCounts(replay: number): Promise<{ state: ItemState; why: string; verdict: Verdict; count: number }[]>;
}

export interface DeadLetterChange {
  before: DeadLetter | undefined;
  after: DeadLetter;
}

export interface DeadLetterWriter extends DeadLetterReader {
  /**
   * Stores the changes and updates the counts. Each `before` must have been read by this writer. If an existing mark on
   * a cause begins to cover a dead letter, the audit trail gets an entry that says so.
   */
  put(changes: DeadLetterChange[]): Promise<void>;
  /** Deletes the content and the original of closed dead letters, and sets their `removedAt`. */
  remove(letters: DeadLetter[], now: number): Promise<void>;
  /** Each content is a `Content`, as JSON, and replaces the stored one. A removed dead letter gets none. */
  putContents(contents: [id: number, json: string][]): Promise<void>;
  putCustody(originals: [id: number, encrypted: Buffer][]): Promise<void>;
  dropCustody(ids: number[]): Promise<void>;
  putCauses(causes: Cause[]): Promise<void>;
  /** Stores a cause whose `fixed` has changed, and counts again the dead letters that came after the fix. */
  putFix(cause: Cause): Promise<void>;
  record(entry: AuditEntry, letters: number[]): Promise<void>;
  putSource(source: SourceState): Promise<void>;
  putReplay(replay: Replay): Promise<void>;
  putItems(items: ReplayItem[]): Promise<void>;
  /** Changes the state of existing items, and leaves their verdicts as they are. */
  moveItems(items: Omit<ReplayItem, "verdict">[]): Promise<void>;
}

export interface DeadLetterStore extends DeadLetterReader {
  /** Everything that `work` reads comes from one snapshot. */
  read<T>(work: (reader: DeadLetterReader) => Promise<T>): Promise<T>;
  /** Everything that `work` writes is synced together, or not at all. Only one writer runs at a time. */
  write<T>(work: (writer: DeadLetterWriter) => Promise<T>): Promise<T>;
}
