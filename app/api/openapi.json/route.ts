import { buildOpenApi } from "@/lib/requests/openapi";
import metadata from "@/package.json";
import { defineRoute } from "../define-route";

export const GET = defineRoute(async () => buildOpenApi(metadata.version));
