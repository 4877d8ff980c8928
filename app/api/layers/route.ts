import { layers } from "@/lib/queries/layers";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { answer } from "../answer";

export const GET = answer(({ store, selection, parameters }) =>
  layers(store, selection, parse(PARAMETERS.layers, parameters).limit),
);
