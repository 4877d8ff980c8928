import { defineRequestRoute } from "../../../define-request-route";

export const GET = defineRequestRoute("trailEntry");
