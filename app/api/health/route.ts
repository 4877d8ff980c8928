import { queryHealth } from "@/lib/queries/core/health";
import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { caughtUp } from "@/lib/store/accounting-status";
import { defineRoute } from "../define-route";

const MAX_WAIT_MS = 20_000;

export const GET = defineRoute(async ({ store, parameters }) => {
  const waited = parse(PARAMETERS.health, parameters).wait && {
    caughtUp: await caughtUp(store, Infinity, MAX_WAIT_MS),
  };
  return { ...(await queryHealth(store, Date.now())), ...waited };
});
