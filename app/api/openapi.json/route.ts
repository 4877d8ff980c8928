import { openApi } from "@/lib/requests/openapi";
import metadata from "@/package.json";
import { answer } from "../answer";

export const GET = answer(async () => openApi(metadata.version));
