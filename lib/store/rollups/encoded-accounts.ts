import type { Account } from "../../ledger/measures/account";
import { blankAccount, readAccount } from "../codec/account";
import { readCounted, readExpiry } from "../codec/operation";
import { placeIn, RowReader, type Rows, readerAt } from "../codec/rows";

export interface LocatedAccount {
  row: number;
  place: number;
  account: Account | undefined;
  expiresAt: number | undefined;
  isWatched: boolean;
}

/** The operations that one turn has seen. Reading an account again costs less than the collector's keeping it would. */
export class EncodedAccounts {
  readonly #readers: RowReader[] = [];
  readonly #accounts: Account[] = [];
  #used = 0;
  readonly #single = blankAccount();

  /** The accounts that `read` has given will be overwritten. */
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
      const account = reader.isEmpty ? undefined : readAccount(reader, this.#spare());
      const isWatched = !isEmpty && (!account || expiresAt !== undefined);
      all.push({ row, place: placeIn(index, reader), account, expiresAt, isWatched });
    }
    return all;
  }

  /** It lasts until the next call. */
  at(place: number): Account {
    return readCounted(readerAt(this.#readers, place), this.#single);
  }

  #spare(): Account {
    if (this.#used === this.#accounts.length) this.#accounts.push(blankAccount());
    return this.#accounts[this.#used++] as Account;
  }
}
