import { randomUUID } from "node:crypto";
import { z } from "zod";
import { buildPlainNotification, queueNotifications } from "../alerts/outbox";
import { queryAlertOverview } from "../alerts/overview";
import { activeAlertRules } from "../config/alerts";
import { duration } from "../config/parts";
import { BadQuestionError, SIGNED, whole } from "../queries/core/parameters";
import { body, found, request } from "./request";

const LONGEST_SILENCE_MS = 90 * 86_400_000;

export const ALERT_REQUESTS = {
  alerts: request(
    "GET /api/alerts",
    "Alerts, incidents, silences, rules and channels",
    z.object({ before: whole(0, Number.MAX_SAFE_INTEGER), limit: whole(1, 10_000) }),
    queryAlertOverview,
  ),
  silence: request(
    "POST /api/alerts/silences",
    "Silence a rule",
    body({
      rule: z.string().nullable().default(null),
      for: duration.pipe(z.number().positive().max(LONGEST_SILENCE_MS, "at most 90 days")),
      ...SIGNED,
    }),
    async ({ store, config }, { for: length, ...rest }, now) => {
      const names = activeAlertRules(config.alerts).map(({ name }) => name);
      if (rest.rule !== null && !names.includes(rest.rule))
        throw new BadQuestionError(`rule: expected one of ${names.join(", ")}`);
      const silence = { id: randomUUID(), from: now, until: now + length, ...rest };
      await store.silences.put(silence);
      return silence;
    },
  ),
  endSilence: request(
    "POST /api/alerts/silences/:id",
    "End a silence",
    body({ id: z.string(), ...SIGNED }),
    async ({ store }, { id, actor }, now) => {
      const silence = found(await store.silences.find(id), `silence ${id}`);
      const ended = { ...silence, until: Math.min(silence.until, now), endedBy: actor };
      await store.silences.put(ended);
      return ended;
    },
  ),
  testChannel: request(
    "POST /api/alerts/test",
    "Send a test to a channel",
    body({ channel: z.string("name the channel"), ...SIGNED }),
    async ({ store, config }, { channel, actor }, now) => {
      const chosen = found(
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
