import { requested } from "../../requested";

export const GET = requested("show");
