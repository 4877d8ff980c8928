import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Addresses } from "../lib/runtime";

// A server leaves its addresses in its data directory, so that other commands can go through it.

const fileIn = (directory: string): string => join(directory, "server.json");

export function announce(directory: string, addresses: Addresses): void {
  writeFileSync(fileIn(directory), JSON.stringify(addresses), { mode: 0o600 });
}

/** Whoever claims a directory calls this first: a server that was killed has left its announcement behind. */
export function withdraw(directory: string): void {
  rmSync(fileIn(directory), { force: true });
}

export function announced(directory: string): Addresses | undefined {
  try {
    return JSON.parse(readFileSync(fileIn(directory), "utf8")) as Addresses;
  } catch {
    return undefined;
  }
}
