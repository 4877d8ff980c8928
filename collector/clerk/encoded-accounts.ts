import type { Account } from "../../lib/ledger/account";
import { type Booked, readBooked } from "../../lib/store/codec/operation";
import { RowReader, type Rows } from "../../lib/store/codec/rows";

const PLACES = 2 ** 32;

export interface Placed extends Booked {
  row: number;
  /** Never 0, so that it can take a sign. */
  place: number;
  isWatched: boolean;
}

/** The operations that one turn has seen. Reading an account again costs less than the collector's keeping it would. */
export class EncodedAccounts {
  readonly #readers: RowReader[] = [];

  read(rows: Rows): Placed[] {
    const reader = new RowReader(rows);
    const first = PLACES * this.#readers.push(reader);
    const all: Placed[] = [];
    while (reader.next()) {
      const { row, from, isEmpty } = reader;
      const { account, expiresAt } = isEmpty ? { account: undefined, expiresAt: undefined } : readBooked(reader);
      all.push({
        row,
        place: first + from,
        account,
        expiresAt,
        isWatched: !isEmpty && (!account || expiresAt !== undefined),
      });
    }
    return all;
  }

  at(place: number): Account {
    const reader = this.#readers[Math.floor(place / PLACES) - 1] as RowReader;
    reader.to = place >>> 0;
    reader.next();
    return readBooked(reader).account as Account;
  }
}
