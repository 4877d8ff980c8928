import { requested } from "../../requested";

export const GET = requested("replay");
export const POST = requested("control");
