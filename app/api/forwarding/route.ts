import { defineRequestRoute } from "../define-request-route";

export const GET = defineRequestRoute("forwarding");
