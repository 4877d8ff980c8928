import { setImmediate } from "node:timers/promises";
import type { DeadLetter, DeadLetterReader } from "../store/dead-letters/store";

const PAGE = 1000;

/** Yields those of these dead letters that the store has, a page at a time. Other work can run between pages. */
export async function* readById(reader: DeadLetterReader, ids: number[]): AsyncIterable<DeadLetter[]> {
  for (let at = 0; at < ids.length; at += PAGE) {
    yield await reader.letters(ids.slice(at, at + PAGE));
    await setImmediate();
  }
}
