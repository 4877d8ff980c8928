import { PARAMETERS, parse } from "@/lib/queries/question";
import { series } from "@/lib/queries/series";
import { answer } from "../answer";

export const GET = answer(({ store, selection, parameters }) =>
  series(store, selection, parse(PARAMETERS.series, parameters).step),
);
