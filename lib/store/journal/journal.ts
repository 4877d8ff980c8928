import type { OperationKey } from "../../ledger/assembly/operation-key";
import type { StatedOutcome } from "../../ledger/facts/outcomes";
import type { Range } from "../ranges";

/** One partition's spans, in the order of their arrival. Its ledger can be worked out from them again. */
export interface JournalPartition {
  /** Resolves once all are synced to disk, or rejects with none stored. */
  append(blocks: NewBlock[]): Promise<void>;
  /** The position of the last block, or 0. */
  end(): Promise<number>;
  /** The blocks that follow `position`, about `weight` of them and at least one, oldest first. */
  after(position: number, workUnits: number): Promise<Block[]>;
  /** The same going backwards, from the block at `position`. */
  upTo(position: number, workUnits: number): Promise<Block[]>;
  at(positions: number[]): Promise<Block[]>;
  /** The same as `after`, without their spans. */
  heads(position: number, workUnits: number): Promise<BlockHead[]>;
  /** The imported blocks that follow `position` and may overlap `range`, without their spans. */
  importedHeads(position: number, range: Range): Promise<BlockHead[]>;
  /** When the first block that follows `position`, and that arrived by `time`, arrived. */
  firstArrivalBy(position: number, time: number): Promise<number | undefined>;
  /** Gives blocks other contents, or none. Their positions stay as they were. */
  rewrite(blocks: Map<number, NewBlock | undefined>): Promise<void>;
  /** Those of these blocks whose dense part contains `bytes`. */
  holding(bytes: Buffer, positions: Range): Promise<Block[]>;
  /** The blocks whose spans may overlap `range`. */
  overlapping(range: Range): Promise<[position: number, lastEnd: number][]>;

  /** How late the imported spans that may overlap `range` go, or 0. A date after its own import is not believed. */
  importedUntil(range: Range): Promise<number>;
  /** When a block last came from a sender, or 0. */
  lastReceived(): Promise<number>;
}

/** What was turned away, and what people decided. */
export interface Journal {
  /** The key with which credentials are masked. */
  maskKey: Uint8Array;
  /** A random key that every process shares. It is made when it is first asked for. */
  secret(name: string, first?: string): Promise<string>;
  /** Adds to the counts of what the receiver turned away. */
  countRefusals(refusals: RefusalCount[]): Promise<void>;
  refusals(range: Range): Promise<RefusalCount[]>;
  dropRefusals(before: number): Promise<void>;

  resolve(resolution: NewResolution): Promise<void>;
  resolutionsAfter(id: number, limit: number): Promise<StoredResolution[]>;
  resolutionsOf(key: OperationKey): Promise<StoredResolution[]>;
  dropResolutions(ids: number[]): Promise<void>;
  latestResolutions(limit: number): Promise<StoredResolution[]>;
}

export interface NewBlock {
  /** How far it moves the journal's position; see `packBlock`. */
  workUnits: number;
  /** The earliest start and the latest end of its spans. */
  times: Range;
  /** Negated for what was imported. */
  receivedAt: number;
  /** The two parts of its packed spans, the second compressed. */
  dense: Buffer;
  data: Buffer;
}

export interface Block extends Omit<NewBlock, "times"> {
  position: number;
}

export type BlockHead = Pick<NewBlock, "times" | "receivedAt"> & { position: number; bytes: number };

export interface RefusalCount {
  /** Epoch seconds, by the collector's clock. */
  second: number;
  /** Requests that were asked to come again, requests refused for good, or single spans. */
  kind: "overloaded" | "refused" | "badSpans";
  /** Empty for a whole request, which is refused unread. */
  service: string;
  count: number;
}

export interface NewResolution {
  key: OperationKey;
  outcome: StatedOutcome;
  at: number;
  /** Who decided. */
  actor: string;
  note: string;
}

export interface StoredResolution extends NewResolution {
  id: number;
}
