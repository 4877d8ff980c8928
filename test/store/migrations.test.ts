import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { summary } from "../../lib/queries/summary";
import { migrations } from "../../lib/store/sql/migrations";
import { Connection } from "../../lib/store/sqlite/connection";
import { Books } from "../support/books";
import { protobufOf } from "../support/ledger";
import { scratchDirectory } from "../support/product";
import { charge, checkout, trace } from "../support/spans";

test("a journal of format 1 is counted in full", async () => {
  const directory = scratchDirectory();
  const old = new Connection(join(directory, "journal.db"));
  old.exec(`${migrations()[0]}; PRAGMA user_version = 1`);
  const request = protobufOf(trace(checkout([0, 50], {}, [charge([5, 10], 503), charge([20, 30], 200)])));
  old.run("INSERT INTO Block VALUES (3, 3, 0, 0, 0, ?)", [brotliCompressSync(request)]);
  old.close();

  const books = await Books.open({ directory });
  await books.settle();
  expect(await summary(books.store, {})).toMatchObject({ demand: 1, attempts: 2, steps: 1 });
});
