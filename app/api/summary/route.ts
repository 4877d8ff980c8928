import { summary } from "@/lib/queries/summary";
import { answer } from "../answer";

export const GET = answer(({ store, selection }) => summary(store, selection));
