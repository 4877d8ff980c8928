import { health } from "@/lib/queries/health";
import { answer } from "../answer";

export const GET = answer(({ store, now }) => health(store, now));
