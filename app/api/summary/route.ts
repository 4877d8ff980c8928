import { querySummary } from "@/lib/queries/core/summary";
import { defineTotalsRoute } from "../define-route";

export const GET = defineTotalsRoute(({ store, selection }) => querySummary(store, selection));
