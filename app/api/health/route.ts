import { queryHealth } from "@/lib/queries/core/health";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { waitUntilCaughtUp } from "@/lib/store/accounting-status";
import { defineRoute } from "../define-route";

const MAX_WAIT_MS = 20_000;

export const GET = defineRoute(async ({ store, parameters }) => {
  const waited = parseParameters(PARAMETERS.health, parameters).wait && {
    caughtUp: await waitUntilCaughtUp(store, Infinity, MAX_WAIT_MS),
  };
  return { ...(await queryHealth(store, Date.now())), ...waited };
});
