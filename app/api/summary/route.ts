import { summary } from "@/lib/queries/summary";
import { totals } from "../answer";

export const GET = totals(({ store, selection }) => summary(store, selection));
