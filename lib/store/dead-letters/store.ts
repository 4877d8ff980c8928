import type { OperationKey } from "../../ledger/assembly/operation-key";

// What Goodput asks of a database for dead letters. Times are epoch milliseconds.

export const VERDICTS = ["safe", "already_done", "effect_uncertain", "expired", "will_fail_again", "unknown"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** `replaced`: a newer dead letter stands for the same message. */
export const STATUSES = ["unclaimed", "claimed", "resolved", "discarded", "replaced"] as const;
export type Status = (typeof STATUSES)[number];
export const isOpen = (status: Status): boolean => status === "unclaimed" || status === "claimed";

/**
 * Where its bytes are. `taking`: in custody, and perhaps still with the broker. `replayed`: sent back to its source
 * queue, with its original kept until its work is seen done. `gone`: the broker had it, and has not now.
 * `export`, `span` and `posted`: it is known only from a file, from telemetry, or from the application itself.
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

/** What is known of a dead letter from the message alone. All its text is masked. */
export interface DescribedMessage {
  /** Equal for the same death of the same message, however it was read. */
  fingerprint: string;
  /** A hash of its body. */
  body: string;
  format: string;
  queue: string;
  /** The export did not name the queue. */
  queueGuessed: boolean;
  /** The queue on which it died, and the consumer group there. */
  origin: string | null;
  group: string | null;
  messageId: string | null;
  deadAt: number;
  /** What `deadAt` is the time of. Some brokers do not record the death. */
  timeOf: "death" | "sending" | "sighting";
  /** The application's error, and the broker's own word for why it died. */
  reason: string | null;
  brokerReason: string | null;
  /** The reason, normalised. */
  gist: string | null;
  /** It was delivered at least this often. */
  attempts: number | null;
  clues: OperationClues;
  /** The dead letter that it is a replay of. */
  replayOf: number | null;
}

/** `sending` lasts until the broker confirms. A `copy` was not sent because its twin was. */
export interface Sent {
  state: "sending" | "sent" | "doubt" | "copy";
  replay: number;
  at: number;
  /** How many duplicate effects of its operation the ledger had seen by then. */
  duplicates: number;
  /** The id that the broker gave it, if that is new. */
  as?: string;
  /** A delivery is this replay's if it started at `since` or later, unless its span's id is in `known`: see `isOfReplay`. */
  since?: number;
  known?: string[];
  /** The ledger has seen that delivery fail. */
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
}

export interface Content {
  /** Null if it is binary, or is not kept. */
  payload: string | null;
  bytes: number;
  /** The payload shown is only its beginning. */
  cut: boolean;
  headers: Record<string, string>;
  history: { attempt: number; durationMs: number | null; error: string }[];
}

export interface Cause {
  /** A hash of its text. */
  id: number;
  text: string;
  fixed: { at: number; actor: string; note: string } | null;
}

export interface AuditEntry {
  at: number;
  actor: string;
  action: string;
  /** Such as a queue, a cause or a new owner. */
  about: string;
  note: string;
}

export interface DeadLetterFilter {
  /** Those that are open, unless `status` is given. */
  status?: Status;
  queue?: string;
  cause?: number;
  verdict?: Verdict;
  place?: DeadLetterPlace;
  owner?: string;
  messageId?: string;
  deadBefore?: number;
  /** Those that this replay was the last to send, and that it has not seen done. */
  replay?: number;
  /** The newest id that whoever asks has seen. */
  upTo?: number;
}

/**
 * Dead letters are counted by verdict and by place, where `at` is an index into VERDICTS or PLACES,
 * and by the period in which they died or were closed, where it is that period's number.
 */
export type Facet = "verdict" | "place" | "diedHour" | "diedMinute" | "closedHour";

export interface Count {
  queue: string;
  status: Status;
  cause: number;
  at: number;
  count: number;
}

export interface CustodyTask {
  kind: "take" | "return";
  /** It returns only what this replay sent. */
  replay?: number;
  actor: string;
  state: "waiting" | "running" | "done" | "failed";
  count: number;
  /** How often it has been started since it last stored anything. */
  starts?: number;
  failure: string | null;
}

/** What was last learnt of a configured source. */
export interface SourceState {
  name: string;
  depth: number | null;
  checkedAt: number | null;
  /** Why its messages are not read, if they are not. */
  unread: string | null;
  /** Looking could harm it, so its messages are read by taking custody. */
  needsCustody: boolean;
  /** One of its messages showed that it counts each look as a delivery. */
  counted?: boolean;
  failure: string | null;
  task: CustodyTask | null;
}

/** `paused` by a person, `stopped` by itself. */
export type ReplayState = "planned" | "running" | "paused" | "stopped" | "aborted" | "finished";

export interface Replay {
  id: number;
  queue: string;
  state: ReplayState;
  /** Why it stopped, or what it is doing. */
  why: string;
  actor: string;
  plannedAt: number;
  startedAt: number | null;
  /** The reason for sending what is not safe. */
  override: string | null;
  /** It does not wait for the ledger to see what it sends. */
  unwatched: boolean;
  /** The queues that it publishes to, and the services that consume them. */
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
  /** As it was when the plan was made. */
  verdict: Verdict;
  why: string;
}

/** Where a list has got to: a time of death, and an id. */
export type Position = [deadAt: number, id: number];

export interface DeadLetterReader {
  lastId(): Promise<number>;
  letters(ids: number[]): Promise<DeadLetter[]>;
  /** Lowest id first. By `messageId`, it finds only those that were replayed. */
  find(by: "fingerprint" | "operation" | "messageId", values: string[]): Promise<DeadLetter[]>;
  /** Oldest first. */
  list(filter: DeadLetterFilter, after: Position | undefined, limit: number): Promise<DeadLetter[]>;
  content(id: number): Promise<Content | undefined>;
  /** The encrypted originals: of those in custody, and of replays that are not done. */
  custody(ids: number[]): Promise<Map<number, Buffer>>;
  hasCustody(): Promise<boolean>;
  /** Which of these have one. */
  inCustody(ids: number[]): Promise<Set<number>>;
  /** How many open dead letters that meet the filter `replay` have one. */
  keptOf(replay: number): Promise<number>;
  /** Without `between`, one for each `at`. With it, added up over that range of `at`. */
  counts(facet: Facet, between?: { from: number; to: number }): Promise<Count[]>;
  /** When the oldest open dead letter of each queue died. */
  oldest(): Promise<Map<string, number>>;
  causes(ids: number[]): Promise<Map<number, Cause>>;
  causeCount(): Promise<number>;
  /** Newest first. */
  audit(
    about: { letter?: number; before?: number },
    limit: number,
  ): Promise<(AuditEntry & { id: number; count: number })[]>;
  sources(): Promise<SourceState[]>;
  /** Newest first. */
  replays(filter: Partial<Pick<Replay, "queue" | "state">>, limit: number): Promise<Replay[]>;
  replay(id: number): Promise<Replay | undefined>;
  items(replay: number, state: ItemState, after: number, limit: number): Promise<ReplayItem[]>;
  itemCounts(replay: number): Promise<{ state: ItemState; why: string; verdict: Verdict; count: number }[]>;
}

export interface DeadLetterChange {
  before: DeadLetter | undefined;
  after: DeadLetter;
}

export interface DeadLetterWriter extends DeadLetterReader {
  /** Also moves the counts. `before` must have been read by this writer. */
  put(changes: DeadLetterChange[]): Promise<void>;
  /** Each is a Content, as JSON. */
  putContents(contents: [id: number, json: string][]): Promise<void>;
  putCustody(originals: [id: number, sealed: Buffer][]): Promise<void>;
  dropCustody(ids: number[]): Promise<void>;
  putCauses(causes: Cause[]): Promise<void>;
  record(entry: AuditEntry, letters: number[]): Promise<void>;
  putSource(source: SourceState): Promise<void>;
  putReplay(replay: Replay): Promise<void>;
  putItems(items: ReplayItem[]): Promise<void>;
  /** Changes items that exist, and leaves their verdicts. */
  moveItems(items: Omit<ReplayItem, "verdict">[]): Promise<void>;
}

export interface DeadLetterStore extends DeadLetterReader {
  /** Everything that `work` reads is from one moment. */
  read<T>(work: (reader: DeadLetterReader) => Promise<T>): Promise<T>;
  /** Everything that `work` writes is synced together, or not at all. Writers take turns. */
  write<T>(work: (writer: DeadLetterWriter) => Promise<T>): Promise<T>;
}
