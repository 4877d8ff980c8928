import { detailOf } from "@/lib/queries/operation";
import { about } from "./about";

export const GET = about((operation, { store, rules, now }) => detailOf(store, rules, operation, now));
