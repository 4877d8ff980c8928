import { defineRequestRoute } from "../define-request-route";

export const GET = defineRequestRoute("replays");
export const POST = defineRequestRoute("plan");
