import { queryCoverage } from "@/lib/queries/coverage/coverage";
import { answer } from "../answer";

export const GET = answer(({ store, config, selection }) => queryCoverage(store, config, selection));
