import { defineRequestRoute } from "../../define-request-route";

export const POST = defineRequestRoute("revoke");
