// Runs the `goodput dlq` commands. dlq-commands.ts declares them, and loads this file only when one is run.
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";

import { isUnderWay } from "../lib/dead-letters/custody/state";
import { UserError } from "../lib/errors";
import { plural } from "../lib/format";
import { BadRequestError } from "../lib/queries/core/parameters";
import { FILTER } from "../lib/requests/dead-letters";
import { openToChange, openToRead, type StoreFlags } from "./destination";
import type { Destination } from "./destination-interface";
import { dryRunText, replayText } from "./dlq-replay-text";
import { detailText, listText, replaysText, summaryText, trailEntryText, trailText } from "./dlq-text";

export interface Flags extends StoreFlags, Record<string, unknown> {
  json?: boolean;
  verb: string;
  args: string[];
}

const POLL_MS = 300;

/** Runs one command, and returns its answer both as data for `--json` and as text. */
type Handler = (destination: Destination, flags: Flags) => Promise<[answer: unknown, text: string] | undefined>;

const readFilter = (flags: Flags): object =>
  Object.fromEntries(Object.entries(flags).filter(([name]) => name in FILTER.shape));
/** Someone who looks a message up by its id wants to see it, whether or not it is still open. */
const readViewFilter = (flags: Flags): object => ({
  ...(flags.messageId !== undefined && { status: "any" }),
  ...readFilter(flags),
});
const readActorAndNote = ({ actor, note }: Flags): object => ({ actor, note });
const withText = <T>(answer: T, words: (answer: T) => string): [T, string] => [answer, words(answer)];

function readChoice(flags: Flags): object {
  const filter = readFilter(flags);
  const filtered = Object.keys(filter).length > 0 || flags.all === true;
  if (filtered === flags.args.length > 0)
    throw new BadRequestError("choose either by ids, or by a filter such as --cause, or --all");
  return filtered ? { filter } : { ids: flags.args };
}

async function requireServer({ hasScheduler }: Destination): Promise<void> {
  if (!(await hasScheduler())) throw new UserError("this is done by the server: start Goodput on this store first");
}

export const HANDLERS = {
  summary: async ({ ask }, { queue }) => withText(await ask("summary", { queue }), summaryText),
  list: async ({ ask }, flags) =>
    withText(await ask("list", { ...readViewFilter(flags), limit: flags.limit, cursor: flags.cursor }), listText),
  show: async ({ ask }, { args: [id] }) => withText(await ask("show", { id }), detailText),
  trail: async ({ ask }, { args: [id], queue, by, limit, cursor }) =>
    id
      ? withText(await ask("trailEntry", { id, queue, limit, cursor }), trailEntryText)
      : withText(await ask("trail", { queue, actor: by, limit, before: cursor }), trailText),

  async export({ ask }, flags) {
    const { format, part, by } = flags;
    const { chunks } = await ask("export", { ...readViewFilter(flags), format, part, actor: by });
    await pipeline(chunks, process.stdout, { end: false });
    return undefined;
  },

  act: async ({ ask }, flags) =>
    withText(
      await ask("act", { action: flags.verb, owner: flags.to, ...readActorAndNote(flags), ...readChoice(flags) }),
      ({ changed, unchanged }) =>
        `Changed ${plural(changed, "dead letter")}.${unchanged ? ` It did not apply to ${unchanged}.` : ""}`,
    ),

  fixed: async ({ ask }, flags) =>
    withText(
      await ask("markCause", { id: flags.args[0], fixed: !flags.undo, ...readActorAndNote(flags) }),
      ({ changed }) => `Marked. ${plural(changed, "verdict")} changed.`,
    ),

  async custody(destination, flags) {
    await requireServer(destination);
    const [action, queue] = flags.args;
    let { task } = await destination.ask("custody", {
      action,
      queue,
      replay: flags.replay,
      ...readActorAndNote(flags),
    });
    for (; isUnderWay(task); await setTimeout(POLL_MS))
      task = (await destination.ask("summary", { queue })).queues[0]?.source?.task ?? null;
    const moved = plural(task?.count ?? 0, "message");
    if (task?.failure) throw new UserError(`it stopped after ${moved}, and none is lost: ${task.failure}`);
    return [task, action === "take" ? `Took ${moved} into custody.` : `Returned ${moved} to ${queue}.`];
  },

  plan: async ({ ask }, flags) =>
    withText(
      await ask("plan", {
        actor: flags.actor,
        override: flags.override,
        unwatched: flags.unwatched,
        ...readChoice(flags),
      }),
      replayText,
    ),

  replays: async ({ ask }, { args: [id], queue, limit, cursor }) =>
    id
      ? withText(await ask("replay", { id }), replayText)
      : withText(await ask("replays", { queue, limit, before: cursor }), replaysText),
  "dry-run": async ({ ask }, { args: [id] }) => withText(await ask("dryRun", { id }), dryRunText),

  async control(destination, flags) {
    const [id] = flags.args;
    if (flags.verb === "start" || flags.verb === "resume") await requireServer(destination);
    let detail = await destination.ask("control", { id, action: flags.verb, ...readActorAndNote(flags) });
    for (; flags.wait && detail.replay.state === "running"; detail = await destination.ask("replay", { id }))
      await setTimeout(POLL_MS);
    if (flags.wait && detail.replay.state !== "finished") process.exitCode = 1;
    return withText(detail, replayText);
  },
} satisfies Record<string, Handler>;

const READ_ONLY_COMMANDS: (keyof typeof HANDLERS)[] = [
  "summary",
  "list",
  "show",
  "trail",
  "export",
  "replays",
  "dry-run",
];

export async function dlqCommand(name: keyof typeof HANDLERS, flags: Flags): Promise<void> {
  const destination = await (READ_ONLY_COMMANDS.includes(name) ? openToRead : openToChange)(flags);
  try {
    const result = await (HANDLERS[name] as Handler)(destination, flags);
    if (result) console.log(flags.json ? JSON.stringify(result[0], null, 2) : result[1]);
  } finally {
    await destination.close();
  }
}
