import { configSchema } from "@/lib/config/schema";
import { checked } from "@/lib/queries/core/parameters";
import { answer, failure } from "../answer";

export const POST = answer(async ({ request, person, rebuild }) => {
  const text = await request.text();
  // A configuration names brokers, channels and environment variables, so it is not for anyone with a sign-in to send.
  if (text && person && person.role !== "owner")
    return failure(403, "send no body: only `goodput rebuild --config` can bring another configuration");
  try {
    await rebuild(text ? checked(configSchema, JSON.parse(text)) : undefined);
    return { status: "rebuilding" };
  } catch (error) {
    return failure(400, (error as Error).message);
  }
});
