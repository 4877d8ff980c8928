import { health } from "@/lib/queries/health";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { caughtUp } from "@/lib/store/backlog";
import { answer } from "../answer";

const LONGEST_WAIT_MS = 20_000;

export const GET = answer(async ({ store, parameters }) => {
  const waited = parse(PARAMETERS.health, parameters).wait && {
    caughtUp: await caughtUp(store, Infinity, LONGEST_WAIT_MS),
  };
  return { ...(await health(store, Date.now())), ...waited };
});
