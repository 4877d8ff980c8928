import { layers } from "@/lib/queries/layers";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { totals } from "../answer";

export const GET = totals(({ store, selection, parameters }) =>
  layers(store, selection, parse(PARAMETERS.layers, parameters).limit),
);
