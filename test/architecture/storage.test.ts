import { expect, test } from "vitest";
import { SOURCE_IMPORTS } from "../support/imports";

/** The folders of the store that deal with rows, keys and bytes. `lib/store/README.md` says what to use instead. */
const INTERNAL = /^lib\/store\/(?:(?:tables|codec|id-index|operation-index|rollups)\/|sql\/(?:table-|row-groups))/;

/** The writer thread carries the calls of the tables, and their encoded rows, from one thread to another. */
const WRITER_THREAD_IMPORTS = ["lib/store/tables/tables", "lib/store/tables/table-transaction", "lib/store/codec/rows"];

const isAllowed = ({ file, target }) =>
  file.startsWith("lib/store/") || (file.startsWith("collector/writer/") && WRITER_THREAD_IMPORTS.includes(target));

test("nothing outside the store imports its tables, encodings, indexes or rollups", () => {
  const internal = SOURCE_IMPORTS.filter(({ target }) => INTERNAL.test(target));
  expect(internal.length).toBeGreaterThan(50);
  const wrong = internal.filter((each) => !isAllowed(each));
  expect(wrong.map(({ file, target }) => `${file} imports ${target}`)).toEqual([]);
});
