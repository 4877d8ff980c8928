import { errorResponse } from "../define-route";

export const GET = (): Response => errorResponse(404, "there is no such route: docs/api.md lists them");
export const POST = GET;
