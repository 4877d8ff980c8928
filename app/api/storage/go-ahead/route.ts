import { requested } from "../../requested";

export const POST = requested("goAhead");
