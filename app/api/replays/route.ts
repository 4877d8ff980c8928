import { requested } from "../requested";

export const GET = requested("replays");
export const POST = requested("plan");
