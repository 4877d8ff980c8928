import { defineRequestRoute } from "../../define-request-route";

export const GET = defineRequestRoute("replay");
export const POST = defineRequestRoute("control");
