import type { Account } from "../../lib/ledger/account";
import { type Booked, readBooked } from "../../lib/store/codec/operation";
import { placeIn, RowReader, type Rows, readerAt } from "../../lib/store/codec/rows";

export interface Placed extends Booked {
  row: number;
  place: number;
  isWatched: boolean;
}

/** The operations that one turn has seen. Reading an account again costs less than the collector's keeping it would. */
export class EncodedAccounts {
  readonly #readers: RowReader[] = [];

  read(rows: Rows): Placed[] {
    const reader = new RowReader(rows);
    const index = this.#readers.push(reader) - 1;
    const all: Placed[] = [];
    while (reader.next()) {
      const { row, isEmpty } = reader;
      const { account, expiresAt } = isEmpty ? { account: undefined, expiresAt: undefined } : readBooked(reader);
      all.push({
        row,
        place: placeIn(index, reader),
        account,
        expiresAt,
        isWatched: !isEmpty && (!account || expiresAt !== undefined),
      });
    }
    return all;
  }

  at(place: number): Account {
    return readBooked(readerAt(this.#readers, place)).account as Account;
  }
}
