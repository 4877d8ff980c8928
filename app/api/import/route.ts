import { answer, failure } from "../answer";
import { importBody } from "../importing";

export const POST = answer(async (asked) =>
  asked.request.body ? importBody(asked) : failure(400, "send a trace file or a dead-letter export as the body"),
);
