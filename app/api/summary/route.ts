import { querySummary } from "@/lib/queries/core/summary";
import { totals } from "../answer";

export const GET = totals(({ store, selection }) => querySummary(store, selection));
