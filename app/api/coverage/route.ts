import { queryCoverage } from "@/lib/queries/coverage/coverage";
import { defineRoute } from "../define-route";

export const GET = defineRoute(({ store, config, selection }) => queryCoverage(store, config, selection));
