// A kept operation is an operation of a sealed period that still has its spans. It is in the ledger, and not yet in the
// sealed totals. Counting it again under other rules could change the period's totals. So its account is stored here as
// it stood, and every later ledger takes that account over. The operation is counted again only when a new span, a
// resolution or its deadline changes it.

import type { TraceShare } from "../../ledger/assembly/assemble";
import type { OperationKey } from "../../ledger/assembly/operation-key";
import type { Fact } from "../../ledger/facts/fact";
import type { Account } from "../../ledger/measures/account";
import { ByteReader, ByteWriter } from "../../spans/bytes";
import { blankAccount, readAccount, writeAccount } from "../codec/account";
import type { Range } from "../ranges";

/** These fields, and the encoding of the account, are part of the stored format. */
export interface KeptOperation {
  key: OperationKey;
  account: Account;
  expiresAt: number | undefined;
  /** The time of the last resolution that the account includes, or 0. */
  resolvedAt: number;
  /** The periods whose spans are in the sealed totals already, and are not part of this account. */
  excluded: Range[];
  /**
   * The packed ids of the operation's spans, by trace id. Formats 5 to 7 stored only the traces, so their lists are
   * null.
   */
  spans: Record<string, string[] | null>;
}

export interface Kept {
  /** The `tiebreakHash` of the operation's key. */
  hash: number;
  /** This is 0 until the current ledger has given the operation a row. */
  row: number;
  /** This is undefined if the entry comes from a ledger of formats 5 to 7 that had not counted the operation yet. */
  operation: KeptOperation | undefined;
}

const bytes = new ByteWriter();

export function encodeKept({ account, ...rest }: KeptOperation): string {
  bytes.length = 0;
  writeAccount(bytes, account);
  return JSON.stringify({ ...rest, account: bytes.take().toString("base64") });
}

export function decodeKept(json: string): KeptOperation {
  const { account, ...rest } = JSON.parse(json);
  return { ...rest, account: readAccount(new ByteReader(Buffer.from(account, "base64")), blankAccount()) };
}

export function groupSpanIdsByTrace(shares: TraceShare[]): KeptOperation["spans"] {
  return Object.fromEntries(
    shares.map(({ members }) => [members[0]?.fact.traceId, members.map(({ fact }) => fact.spanId)]),
  );
}

/** Returns a function that says whether the stored account covers a span. */
export function buildCoverageTest({ spans, account }: KeptOperation): (fact: Fact) => boolean {
  const sets = new Map<string, Set<string>>();
  return ({ traceId, spanId, end }) => {
    const listed = spans[traceId];
    if (!listed) return listed === null && end <= account.endedAt;
    if (!sets.has(traceId)) sets.set(traceId, new Set(listed));
    return (sets.get(traceId) as Set<string>).has(spanId);
  };
}
