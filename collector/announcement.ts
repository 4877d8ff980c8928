import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Addresses } from "../lib/runtime";

export interface Announcement extends Addresses {
  /** Where commands ask, and the token that they show. */
  control: { url: string; token: string };
}

// A server leaves its addresses in its data directory, so that other commands can go through it.

const fileIn = (directory: string): string => join(directory, "server.json");

export function announce(directory: string, announcement: Announcement): void {
  writeFileSync(fileIn(directory), JSON.stringify(announcement), { mode: 0o600 });
}

/** Whoever claims a directory calls this first: a server that was killed has left its announcement behind. */
export function withdraw(directory: string): void {
  rmSync(fileIn(directory), { force: true });
}

export function announced(directory: string): Announcement | undefined {
  try {
    return JSON.parse(readFileSync(fileIn(directory), "utf8")) as Announcement;
  } catch {
    return undefined;
  }
}
