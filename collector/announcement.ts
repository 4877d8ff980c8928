// A running server writes its addresses to `server.json` in its data directory, so that other commands can work through
// that server.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Addresses } from "../lib/runtime";

export interface Announcement extends Addresses {
  /** The URL to which commands send their requests, and the token that they must send. */
  control: { url: string; token: string };
}

const announcementPath = (directory: string): string => join(directory, "server.json");

export function writeAnnouncement(directory: string, announcement: Announcement): void {
  writeFileSync(announcementPath(directory), JSON.stringify(announcement), { mode: 0o600 });
}

/**
 * A process that takes over a data directory calls this first, because a server that was killed leaves its file behind.
 */
export function removeAnnouncement(directory: string): void {
  rmSync(announcementPath(directory), { force: true });
}

export function readAnnouncement(directory: string): Announcement | undefined {
  try {
    return JSON.parse(readFileSync(announcementPath(directory), "utf8")) as Announcement;
  } catch {
    return undefined;
  }
}
