import { requested } from "../requested";

export const GET = requested("credentials");
