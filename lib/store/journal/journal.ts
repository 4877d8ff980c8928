import type { OperationKey } from "../../ledger/assembly/operation-key";
import type { StatedOutcome } from "../../ledger/facts/outcomes";
import type { Range } from "../ranges";

/** Holds one partition's spans, in the order of their arrival. The partition's ledger can be rebuilt from them. */
export interface JournalPartition {
  /** Resolves once all the blocks are synced to disk. If it rejects, none of them is stored. */
  append(blocks: NewBlock[]): Promise<void>;
  /** Returns the position of the last block, or 0. */
  end(): Promise<number>;
  /** Returns about `workUnits` of the blocks that follow `position`, oldest first, and at least one if there is any. */
  after(position: number, workUnits: number): Promise<Block[]>;
  /** Works like `after`, but goes backwards from the block at `position`. */
  upTo(position: number, workUnits: number): Promise<Block[]>;
  at(positions: number[]): Promise<Block[]>;
  /** Works like `after`, but leaves out the spans. */
  heads(position: number, workUnits: number): Promise<BlockHead[]>;
  /** Returns the imported blocks that follow `position` and may overlap `range`, without their spans. */
  importedHeads(position: number, range: Range): Promise<BlockHead[]>;
  /** Finds the first block that follows `position` and arrived by `time`, and returns its time of arrival. */
  firstArrivalBy(position: number, time: number): Promise<number | undefined>;
  /** Replaces the contents of blocks, or removes a block whose value is undefined. No position changes. */
  rewrite(blocks: Map<number, NewBlock | undefined>): Promise<void>;
  /** Returns the blocks at these positions whose dense part contains `bytes`. */
  holding(bytes: Buffer, positions: Range): Promise<Block[]>;
  /** Lists the blocks whose spans may overlap `range`. */
  overlapping(range: Range): Promise<[position: number, lastEnd: number][]>;

  /**
   * Returns the latest end of the imported spans that may overlap `range`, or 0. An end that is later than the import
   * itself counts as the time of the import.
   */
  importedUntil(range: Range): Promise<number>;
  /** Returns when a block last came from a sender, or 0. */
  lastReceived(): Promise<number>;
}

/** The part of the journal that all partitions share: keys, counts of refusals, and operators' resolutions. */
export interface Journal {
  /** The key with which credentials are masked. */
  maskKey: Uint8Array;
  /** Returns a random key that every process shares. The key is created when it is first requested. */
  secret(name: string, first?: string): Promise<string>;
  /** Adds to the counts of what the receiver refused. */
  countRefusals(refusals: RefusalCount[]): Promise<void>;
  refusals(range: Range): Promise<RefusalCount[]>;
  dropRefusals(before: number): Promise<void>;

  resolve(resolution: NewResolution): Promise<void>;
  resolutionsAfter(id: number, limit: number): Promise<StoredResolution[]>;
  findResolutions(key: OperationKey): Promise<StoredResolution[]>;
  dropResolutions(ids: number[]): Promise<void>;
  latestResolutions(limit: number): Promise<StoredResolution[]>;
}

export interface NewBlock {
  /** How far the block moves the journal's position; see `packBlock`. */
  workUnits: number;
  /** The earliest start and the latest end of the block's spans. */
  times: Range;
  /** When the block arrived. The time is negated for an imported block. */
  receivedAt: number;
  /** The two parts of the block's packed spans. `data` is the sparse part, compressed. */
  dense: Buffer;
  data: Buffer;
}

export interface Block extends Omit<NewBlock, "times"> {
  position: number;
}

export type BlockHead = Pick<NewBlock, "times" | "receivedAt"> & { position: number; bytes: number };

/** Returns when a block arrived, in epoch milliseconds. */
export const arrivalTime = ({ receivedAt }: Pick<NewBlock, "receivedAt">): number => Math.abs(receivedAt) / 1000;

export const isImported = ({ receivedAt }: Pick<NewBlock, "receivedAt">): boolean => receivedAt <= 0;

export interface RefusalCount {
  /** Epoch seconds, by the collector's clock. */
  second: number;
  /** In order: requests that were told to retry, requests that were refused permanently, and single spans. */
  kind: "overloaded" | "refused" | "badSpans";
  /** This is empty for a whole request, because such a request is refused without being read. */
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
