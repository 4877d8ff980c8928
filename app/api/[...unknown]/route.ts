import { failure } from "../answer";

export const GET = (): Response => failure(404, "there is no such route: docs/api.md lists them");
export const POST = GET;
