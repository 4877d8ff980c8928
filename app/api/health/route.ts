import { queryHealth } from "@/lib/queries/core/health";
import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { caughtUp } from "@/lib/store/accounting-status";
import { answer } from "../answer";

const LONGEST_WAIT_MS = 20_000;

export const GET = answer(async ({ store, parameters }) => {
  const waited = parse(PARAMETERS.health, parameters).wait && {
    caughtUp: await caughtUp(store, Infinity, LONGEST_WAIT_MS),
  };
  return { ...(await queryHealth(store, Date.now())), ...waited };
});
