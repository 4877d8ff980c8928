import { z } from "zod";
import { EXPORT_FORMATS, EXPORT_PARTS, exportAudit, nameExport } from "../dead-letters/audit/export";
import { queryDeadLetter, queryDeadLetters } from "../dead-letters/audit/list";
import { ACTIONS, applyAction, type DeadLetterChoice, markCause } from "../dead-letters/audit/ownership";
import { queryReplays } from "../dead-letters/audit/replays";
import { queryDeadLetterSummary } from "../dead-letters/audit/summary";
import { queryTrail, queryTrailEntry } from "../dead-letters/audit/trail";
import { askCustody } from "../dead-letters/custody/state";
import { CONTROLS, controlReplay, type ReplayControl } from "../dead-letters/replay/control";
import { dryRun, planReplay, queryReplayDetail } from "../dead-letters/replay/plan";
import {
  ACTOR_AND_NOTE,
  BadRequestError,
  choiceSchema,
  freeTextSchema,
  wholeNumberSchema,
} from "../queries/core/parameters";
import { PLACES, STATUSES, VERDICTS } from "../store/dead-letters/store";
import { bodySchema, defineRequest, requireFound } from "./request";

const text = z.string().optional();
const count = wholeNumberSchema(0, Number.MAX_SAFE_INTEGER);
const id = wholeNumberSchema(1, Number.MAX_SAFE_INTEGER).unwrap();

export const FILTER = z.object({
  queue: text,
  cause: count,
  verdict: choiceSchema(VERDICTS).optional(),
  status: choiceSchema([...STATUSES, "any"] as const).optional(),
  place: choiceSchema(PLACES).optional(),
  owner: text,
  messageId: text,
  deadBefore: count,
  replay: count,
  upTo: count,
});

/** The cursor of a list that is in the order of its ids. */
export const ID_CURSOR = { cursor: count };

export const TRAIL_FILTER = z.object({ queue: text, actor: text });

/** The filter is strict, so that a mistyped filter is not taken to mean all dead letters. */
const CHOICE = { ids: z.array(id).min(1).max(100_000).optional(), filter: z.strictObject(FILTER.shape).optional() };

function toChoice({ ids, filter }: { ids?: number[]; filter?: z.infer<typeof FILTER> }): DeadLetterChoice {
  if (ids && !filter) return { ids };
  if (filter && !ids) return { filter };
  throw new BadRequestError("choose the dead letters by either ids or filter");
}

export const DEAD_LETTER_REQUESTS = {
  summary: defineRequest(
    "GET /api/dead-letters/summary",
    "Depth, clocks and causes",
    z.object({ queue: text }),
    (app, { queue }, now) => queryDeadLetterSummary(app, queue, now),
  ),

  list: defineRequest(
    "GET /api/dead-letters",
    "A page of dead letters",
    FILTER.extend({ cursor: text, limit: wholeNumberSchema(1, 10_000) }),
    (app, { cursor, limit, ...filter }) => queryDeadLetters(app, filter, cursor, limit),
  ),

  show: defineRequest(
    "GET /api/dead-letters/:id",
    "A dead letter, with the evidence for its verdict",
    z.object({ id }),
    async (app, input, now) => requireFound(await queryDeadLetter(app, input.id, now), `dead letter ${input.id}`),
  ),

  trail: defineRequest(
    "GET /api/dead-letters/trail",
    "Who did what",
    TRAIL_FILTER.extend({ before: count, limit: wholeNumberSchema(1, 10_000) }),
    ({ store }, { limit = 100, ...filter }) => queryTrail(store.deadLetters, filter, limit),
  ),

  trailEntry: defineRequest(
    "GET /api/dead-letters/trail/:id",
    "An entry of the audit trail, and its dead letters",
    z.object({ id, queue: text, ...ID_CURSOR, limit: wholeNumberSchema(1, 10_000) }),
    async ({ store }, input) =>
      requireFound(await queryTrailEntry(store.deadLetters, input.id, input), `entry ${input.id} in the audit trail`),
  ),

  export: defineRequest(
    "GET /api/dead-letters/export",
    "The audit, as a file",
    FILTER.extend({
      format: choiceSchema(EXPORT_FORMATS).default("csv"),
      part: choiceSchema(EXPORT_PARTS).default("messages"),
      actor: text,
    }).refine(
      ({ actor, format, part }) => actor === undefined || format === "markdown" || part === "trail",
      "a person filters only the trail: ask for the part trail, or filter the messages by owner",
    ),
    async (app, { format, part, actor, ...filter }, now) => {
      const request = { format, part, actor, filter };
      return { format, name: nameExport(request, now), chunks: exportAudit(app, request, now) };
    },
  ),

  act: defineRequest(
    "POST /api/dead-letters/actions",
    "Claim, assign, note or close dead letters",
    bodySchema({
      action: choiceSchema(ACTIONS),
      owner: freeTextSchema(200).min(1).optional(),
      ...ACTOR_AND_NOTE,
      ...CHOICE,
    })
      .refine(
        ({ action, owner }) => (action === "assign") === (owner !== undefined),
        "give an owner to assign to, and only then",
      )
      .refine(({ action, note }) => note !== "" || action !== "note", "give the note")
      .refine(({ action, note }) => note !== "" || action !== "discard", "give the reason for discarding, as the note"),
    (app, input, now) => applyAction(app, toChoice(input), input, now),
  ),

  markCause: defineRequest(
    "POST /api/dead-letters/causes/:id",
    "Mark a cause fixed, or not",
    bodySchema({ id, fixed: z.boolean("expected true or false"), ...ACTOR_AND_NOTE }),
    (app, input, now) => markCause(app, input.id, input.fixed, input, now),
  ),

  custody: defineRequest(
    "POST /api/dead-letters/custody",
    "Take a queue's messages into custody, or return them",
    bodySchema({
      queue: z.string("name the queue"),
      action: choiceSchema(["take", "return"] as const),
      replay: id.optional(),
      ...ACTOR_AND_NOTE,
    }).refine(({ action, replay }) => !replay || action === "return", "a replay's messages can only be returned"),
    (app, input, now) => askCustody(app, input.queue, { kind: input.action, replay: input.replay }, input, now),
  ),

  replays: defineRequest(
    "GET /api/replays",
    "A page of replays, newest first",
    z.object({ queue: text, before: count, limit: wholeNumberSchema(1, 1000) }),
    ({ store }, { limit = 20, ...filter }) => queryReplays(store.deadLetters, filter, limit),
  ),

  plan: defineRequest(
    "POST /api/replays",
    "Plan a replay",
    bodySchema({
      actor: ACTOR_AND_NOTE.actor,
      override: freeTextSchema(5000).min(1, "give the reason").nullable().default(null),
      unwatched: z.boolean().default(false),
      ...CHOICE,
    }).refine(
      ({ unwatched, override }) => !unwatched || override !== null,
      "an unwatched replay needs a reason, as the override",
    ),
    (app, { actor, override, unwatched, ...choice }, now) =>
      planReplay(app, toChoice(choice), { actor, override, unwatched }, now),
  ),

  replay: defineRequest("GET /api/replays/:id", "A replay and its progress", z.object({ id }), async (app, input) =>
    requireFound(await queryReplayDetail(app, input.id), `replay ${input.id}`),
  ),

  dryRun: defineRequest(
    "GET /api/replays/:id/dry-run",
    "What a replay would send now",
    z.object({ id }),
    async (app, input, now) =>
      dryRun(app, requireFound(await app.store.deadLetters.replay(input.id), `replay ${input.id}`), now),
  ),

  control: defineRequest(
    "POST /api/replays/:id",
    "Start, pause, resume or abort a replay",
    bodySchema({ id, action: choiceSchema(Object.keys(CONTROLS) as ReplayControl[]), ...ACTOR_AND_NOTE }),
    async (app, input, now) => {
      requireFound(await app.store.deadLetters.replay(input.id), `replay ${input.id}`);
      await controlReplay(app, input.id, input.action, input, now);
      return requireFound(await queryReplayDetail(app, input.id), `replay ${input.id}`);
    },
  ),
};
