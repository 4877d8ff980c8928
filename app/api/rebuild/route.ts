import { configSchema } from "@/lib/config/schema";
import { checked } from "@/lib/queries/question";
import { answer, failure } from "../answer";

export const POST = answer(async ({ request, rebuild }) => {
  const text = await request.text();
  try {
    await rebuild(text ? checked(configSchema, JSON.parse(text)) : undefined);
    return { status: "rebuilding" };
  } catch (error) {
    return failure(400, (error as Error).message);
  }
});
