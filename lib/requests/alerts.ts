import { randomUUID } from "node:crypto";
import { z } from "zod";
import { buildPlainNotification, queueNotifications } from "../alerts/outbox";
import { queryAlertOverview } from "../alerts/overview";
import { activeAlertRules } from "../config/alerts";
import { ACTOR_AND_NOTE, BadRequestError, wholeNumberSchema } from "../queries/core/parameters";
import { duration } from "../schema-parts";
import { bodySchema, defineRequest, requireFound } from "./request";

const LONGEST_SILENCE_MS = 90 * 86_400_000;

export const ALERT_REQUESTS = {
  alerts: defineRequest(
    "GET /api/alerts",
    "Alerts, incidents, silences, rules and channels",
    z.object({ before: wholeNumberSchema(0, Number.MAX_SAFE_INTEGER), limit: wholeNumberSchema(1, 10_000) }),
    queryAlertOverview,
  ),
  silence: defineRequest(
    "POST /api/alerts/silences",
    "Silence a rule",
    bodySchema({
      rule: z.string().nullable().default(null),
      for: duration.pipe(z.number().positive().max(LONGEST_SILENCE_MS, "at most 90 days")),
      ...ACTOR_AND_NOTE,
    }),
    async ({ store, config }, { for: length, ...rest }, now) => {
      const names = activeAlertRules(config.alerts).map(({ name }) => name);
      if (rest.rule !== null && !names.includes(rest.rule))
        throw new BadRequestError(`rule: expected one of ${names.join(", ")}`);
      const silence = { id: randomUUID(), from: now, until: now + length, ...rest };
      await store.silences.put(silence);
      return silence;
    },
  ),
  endSilence: defineRequest(
    "POST /api/alerts/silences/:id",
    "End a silence",
    bodySchema({ id: z.string(), ...ACTOR_AND_NOTE }),
    async ({ store }, { id, actor }, now) => {
      const silence = requireFound(await store.silences.find(id), `silence ${id}`);
      const ended = { ...silence, until: Math.min(silence.until, now), endedBy: actor };
      await store.silences.put(ended);
      return ended;
    },
  ),
  testChannel: defineRequest(
    "POST /api/alerts/test",
    "Send a test to a channel",
    bodySchema({ channel: z.string("name the channel"), ...ACTOR_AND_NOTE }),
    async ({ store, config }, { channel, actor }, now) => {
      const chosen = requireFound(
        config.alerts.channels.find(({ name }) => name === channel),
        `channel ${channel}`,
      );
      await store.records.commit(
        queueNotifications(
          [buildPlainNotification("test", `${actor} is checking that Goodput's alerts arrive`, "/alerts", [], now)],
          [chosen],
        ),
      );
      return { status: "queued" };
    },
  ),
};
