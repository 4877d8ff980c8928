import { answer, failure } from "../answer";
import { importBody } from "../importing";
import { requested } from "../requested";

export const GET = requested("list");

/** An application may drop its own copy on a 200, so anything that was not stored is an error. */
export const POST = answer(async (asked) => {
  const { deadLetters, newDeadLetters, problems } = await importBody(asked, true);
  const stored = { deadLetters, newDeadLetters };
  const cause = problems[0]?.cause ?? (deadLetters === 0 && "the body holds no dead letter");
  return cause ? failure(400, cause, { ...stored, problems }) : stored;
});
