// No span is known to break the counting rules, so three of their functions are made to fail on one name.
import { expect, test, vi } from "vitest";
import { queryHealth } from "../../lib/queries/core/health";
import { querySummary } from "../../lib/queries/core/summary";
import { checkout, trace } from "../support/spans";
import { TestLedger } from "../support/test-ledger";

const failingOn = vi.hoisted(() => (word, real) => (input, ...rest) => {
  const facts = input.facts ?? input.flatMap(({ members }) => members.map(({ fact }) => fact));
  if (facts.some(({ tags }) => tags.operationId === word)) throw new Error(word);
  return real(input, ...rest);
});
vi.mock("../../lib/ledger/assembly/assemble", async (original) => {
  const real = await original();
  return { ...real, assemble: failingOn("bad trace", real.assemble) };
});
vi.mock("../../lib/ledger/rules/operation", async (original) => {
  const real = await original();
  return { ...real, buildOperation: failingOn("bad operation", real.buildOperation) };
});

vi.mock("../../lib/ledger/measures/account", async (original) => {
  const real = await original();
  const buildAccount = (operation, ...rest) => ({
    ...real.buildAccount(operation, ...rest),
    ...(operation.key.id === "bad account" && { weight: Infinity }),
  });
  return { ...real, buildAccount };
});

test.each(["bad trace", "bad operation", "bad account"])(
  "a %s is set aside and logged, and its neighbours are counted",
  async (id) => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    const ledger = await (await TestLedger.open()).take(
      ...["a", id, "b"].map((each) => trace(checkout([0, 9], { "operation.id": each }))),
    );
    expect(await queryHealth(ledger.store, ledger.now)).toMatchObject({ backlog: 0, setAside: 1 });
    expect((await querySummary(ledger.store, {})).demand).toBe(2);
    expect(log).toHaveBeenCalledWith(expect.stringContaining("is set aside"), expect.any(Error));
  },
);
