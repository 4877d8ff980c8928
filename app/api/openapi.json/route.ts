import { openApi } from "@/lib/requests/openapi";
import metadata from "@/package.json";
import { defineRoute } from "../define-route";

export const GET = defineRoute(async () => openApi(metadata.version));
