import { z } from "zod";
import { askCustody } from "../dead-letters/custody";
import { EXPORT_FORMATS, EXPORT_PARTS, exportedAudit } from "../dead-letters/export";
import { deadLetter, deadLetters } from "../dead-letters/list";
import { ACTIONS, act, type Choice, markCause } from "../dead-letters/ownership";
import { CONTROLS, type Control, control } from "../dead-letters/replay/control";
import { dryRun, plan, replayDetail } from "../dead-letters/replay/plan";
import { deadLetterSummary } from "../dead-letters/summary";
import { BadQuestionError, oneOf, prose, SIGNED, whole } from "../queries/question";
import { PLACES, STATUSES, VERDICTS } from "../store/dead-letters";
import { body, found, request } from "./request";

const text = z.string().optional();
const count = whole(0, Number.MAX_SAFE_INTEGER);
const id = whole(1, Number.MAX_SAFE_INTEGER).unwrap();

export const FILTER = z.object({
  queue: text,
  cause: count,
  verdict: oneOf(VERDICTS).optional(),
  status: oneOf(STATUSES).optional(),
  place: oneOf(PLACES).optional(),
  owner: text,
  messageId: text,
  deadBefore: count,
  replay: count,
  upTo: count,
});

/** A mistyped filter must not be taken for no filter. */
const CHOICE = { ids: z.array(id).min(1).max(100_000).optional(), filter: z.strictObject(FILTER.shape).optional() };

function choiceOf({ ids, filter }: { ids?: number[]; filter?: z.infer<typeof FILTER> }): Choice {
  if (ids && !filter) return { ids };
  if (filter && !ids) return { filter };
  throw new BadQuestionError("choose the dead letters by either ids or filter");
}

export const DEAD_LETTER_REQUESTS = {
  summary: request(
    "GET /api/dead-letters/summary",
    "Depth, clocks and causes",
    z.object({ queue: text }),
    (desk, { queue }, now) => deadLetterSummary(desk, queue, now),
  ),

  list: request(
    "GET /api/dead-letters",
    "A page of dead letters",
    FILTER.extend({ cursor: text, limit: whole(1, 10_000) }),
    (desk, { cursor, limit, ...filter }) => deadLetters(desk, filter, cursor, limit),
  ),

  show: request(
    "GET /api/dead-letters/:id",
    "A dead letter, with the evidence for its verdict",
    z.object({ id }),
    async (desk, input, now) => found(await deadLetter(desk, input.id, now), `dead letter ${input.id}`),
  ),

  trail: request(
    "GET /api/dead-letters/trail",
    "Who did what",
    z.object({ before: count, limit: whole(1, 10_000) }),
    async ({ store }, { before, limit = 100 }) => ({
      trail: await store.deadLetters.audit({ before }, limit),
    }),
  ),

  export: request(
    "GET /api/dead-letters/export",
    "The audit, as a file",
    FILTER.extend({ format: oneOf(EXPORT_FORMATS).default("csv"), part: oneOf(EXPORT_PARTS).default("messages") }),
    async (desk, { format, part, ...filter }, now) => ({
      format,
      chunks: exportedAudit(desk, filter, format, part, now),
    }),
  ),

  act: request(
    "POST /api/dead-letters/actions",
    "Claim, assign, note or close dead letters",
    body({ action: oneOf(ACTIONS), owner: prose(200).min(1).optional(), ...SIGNED, ...CHOICE })
      .refine(
        ({ action, owner }) => (action === "assign") === (owner !== undefined),
        "give an owner to assign to, and only then",
      )
      .refine(({ action, note }) => note !== "" || action !== "note", "give the note")
      .refine(({ action, note }) => note !== "" || action !== "discard", "give the reason for discarding, as the note"),
    (desk, input, now) => act(desk, choiceOf(input), input, now),
  ),

  markCause: request(
    "POST /api/dead-letters/causes/:id",
    "Mark a cause fixed, or not",
    body({ id, fixed: z.boolean("expected true or false"), ...SIGNED }),
    (desk, input, now) => markCause(desk, input.id, input.fixed, input, now),
  ),

  custody: request(
    "POST /api/dead-letters/custody",
    "Take a queue's messages into custody, or return them",
    body({
      queue: z.string("name the queue"),
      action: oneOf(["take", "return"] as const),
      replay: id.optional(),
      ...SIGNED,
    }).refine(({ action, replay }) => !replay || action === "return", "a replay's messages can only be returned"),
    (desk, input, now) => askCustody(desk, input.queue, { kind: input.action, replay: input.replay }, input, now),
  ),

  replays: request(
    "GET /api/replays",
    "The latest replays",
    z.object({ queue: text, limit: whole(1, 1000) }),
    async ({ store }, { queue, limit = 20 }) => ({
      replays: await store.deadLetters.replays({ queue }, limit),
    }),
  ),

  plan: request(
    "POST /api/replays",
    "Plan a replay",
    body({
      actor: SIGNED.actor,
      override: prose(5000).min(1, "give the reason").nullable().default(null),
      unwatched: z.boolean().default(false),
      ...CHOICE,
    }).refine(
      ({ unwatched, override }) => !unwatched || override !== null,
      "an unwatched replay needs a reason, as the override",
    ),
    (desk, { actor, override, unwatched, ...choice }, now) =>
      plan(desk, choiceOf(choice), { actor, override, unwatched }, now),
  ),

  replay: request("GET /api/replays/:id", "A replay and its progress", z.object({ id }), async (desk, input) =>
    found(await replayDetail(desk, input.id), `replay ${input.id}`),
  ),

  dryRun: request(
    "GET /api/replays/:id/dry-run",
    "What a replay would send now",
    z.object({ id }),
    async (desk, input, now) =>
      dryRun(desk, found(await desk.store.deadLetters.replay(input.id), `replay ${input.id}`), now),
  ),

  control: request(
    "POST /api/replays/:id",
    "Start, pause, resume or abort a replay",
    body({ id, action: oneOf(Object.keys(CONTROLS) as Control[]), ...SIGNED }),
    async (desk, input, now) => {
      found(await desk.store.deadLetters.replay(input.id), `replay ${input.id}`);
      await control(desk, input.id, input.action, input, now);
      return found(await replayDetail(desk, input.id), `replay ${input.id}`);
    },
  ),
};
