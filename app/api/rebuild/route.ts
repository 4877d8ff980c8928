import { configSchema } from "@/lib/config/schema";
import { validateInput } from "@/lib/queries/core/parameters";
import { defineRoute, errorResponse } from "../define-route";

export const POST = defineRoute(async ({ request, person, rebuild }) => {
  const text = await request.text();
  // A configuration names brokers, channels and environment variables, so only the owner may send one. Being signed in
  // is not enough.
  if (text && person && person.role !== "owner")
    return errorResponse(403, "send no body: only `goodput rebuild --config` can bring another configuration");
  try {
    await rebuild(text ? validateInput(configSchema, JSON.parse(text)) : undefined);
    return { status: "rebuilding" };
  } catch (error) {
    return errorResponse(400, (error as Error).message);
  }
});
