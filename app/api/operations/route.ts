import { operations } from "@/lib/queries/operations";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { answer } from "../answer";

export const GET = answer(({ store, selection, parameters, now }) =>
  operations(store, selection, parse(PARAMETERS.operations, parameters), now),
);
