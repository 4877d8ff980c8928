import type { Account } from "../../ledger/measures/account";
import { blankAccount, readAccount } from "../codec/account";
import { readCounted, readExpiry } from "../codec/operation";
import { RowReader, type Rows, seekPlace, toPlace } from "../codec/rows";

export interface LocatedAccount {
  row: number;
  place: number;
  account: Account | undefined;
  expiresAt: number | undefined;
  isWatched: boolean;
}

/**
 * Holds the rows that one transaction has seen. Decoding an account again costs less than keeping the object would cost
 * in garbage collection.
 */
export class EncodedAccounts {
  readonly #readers: RowReader[] = [];
  readonly #accounts: Account[] = [];
  #used = 0;
  readonly #single = blankAccount();

  /** Lets `read` overwrite the accounts that it has returned so far. */
  reuse(): void {
    this.#used = 0;
  }

  read(rows: Rows): LocatedAccount[] {
    const reader = new RowReader(rows);
    const index = this.#readers.push(reader) - 1;
    const all: LocatedAccount[] = [];
    while (reader.next()) {
      const { row, isEmpty } = reader;
      const expiresAt = isEmpty ? undefined : readExpiry(reader);
      const account = reader.isEmpty ? undefined : readAccount(reader, this.#nextSpare());
      const isWatched = !isEmpty && (!account || expiresAt !== undefined);
      all.push({ row, place: toPlace(index, reader), account, expiresAt, isWatched });
    }
    return all;
  }

  /** The result is valid only until the next call. */
  readAt(place: number): Account {
    return readCounted(seekPlace(this.#readers, place), this.#single);
  }

  #nextSpare(): Account {
    if (this.#used === this.#accounts.length) this.#accounts.push(blankAccount());
    return this.#accounts[this.#used++] as Account;
  }
}
