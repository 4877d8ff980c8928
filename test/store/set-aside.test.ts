// No span is known to break the counting rules, so three of their functions are made to fail on one name.
import { expect, test, vi } from "vitest";
import { health } from "../../lib/queries/health";
import { summary } from "../../lib/queries/summary";
import { Books } from "../support/books";
import { checkout, trace } from "../support/spans";

const failingOn = vi.hoisted(() => (word, real) => (input, ...rest) => {
  const facts = input.facts ?? input.flatMap(({ members }) => members.map(({ fact }) => fact));
  if (facts.some(({ tags }) => tags.operationId === word)) throw new Error(word);
  return real(input, ...rest);
});
vi.mock("../../lib/ledger/assemble", async (original) => {
  const real = await original();
  return { ...real, assemble: failingOn("bad trace", real.assemble) };
});
vi.mock("../../lib/ledger/operation", async (original) => {
  const real = await original();
  return { ...real, operationOf: failingOn("bad operation", real.operationOf) };
});

vi.mock("../../lib/ledger/account", async (original) => {
  const real = await original();
  const accountOf = (operation, ...rest) => ({
    ...real.accountOf(operation, ...rest),
    ...(operation.key.id === "bad account" && { weight: Infinity }),
  });
  return { ...real, accountOf };
});

test.each(["bad trace", "bad operation", "bad account"])(
  "a %s is set aside and logged, and its neighbours are counted",
  async (id) => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    const books = await (await Books.open()).take(
      ...["a", id, "b"].map((each) => trace(checkout([0, 9], { "operation.id": each }))),
    );
    expect(await health(books.store, books.now)).toMatchObject({ backlog: 0, setAside: 1 });
    expect((await summary(books.store, {})).demand).toBe(2);
    expect(log).toHaveBeenCalledWith(expect.stringContaining("is set aside"), expect.any(Error));
  },
);
