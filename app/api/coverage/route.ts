import { queryCoverage } from "@/lib/queries/coverage/coverage";
import { findSuspects } from "@/lib/queries/coverage/suspects";
import { defineRoute } from "../define-route";

export const GET = defineRoute(async ({ store, rules, config, selection }) => ({
  ...(await queryCoverage(store, config, selection)),
  suspects: await findSuspects({ store, rules }, selection),
}));
