import { deadLettersOf } from "@/lib/dead-letters/list";
import { detailOf } from "@/lib/queries/operation";
import { about } from "./about";

export const GET = about(async (operation, { store, rules, now }) => ({
  ...(await detailOf(store, rules, operation, now)),
  deadLetters: await deadLettersOf(store, operation.key),
}));
