import { coverage } from "@/lib/queries/coverage";
import { answer } from "../answer";

export const GET = answer(({ store, config, selection }) => coverage(store, config, selection));
