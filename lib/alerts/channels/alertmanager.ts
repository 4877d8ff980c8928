import { type ChannelFormat, formatLines } from "./format";

/**
 * Alertmanager resolves an alert by itself at the alert's end time. The lifetime is long, so that an outage of Goodput
 * does not look like a recovery.
 */
const ALERT_LIFETIME_MS = 7 * 86_400_000;
const TEST_LIFETIME_MS = 60_000;

/**
 * Uses Alertmanager's API v2. Labels identify an alert, so an incident that gets worse has one alert for each severity.
 */
export const alertmanager: ChannelFormat<"alertmanager"> = {
  takesDigest: false,
  forgets: true,
  buildPath: (configured) => configured.replace(/(?:\/api\/v2\/alerts)?\/?$/, "/api/v2/alerts"),
  buildBody(message) {
    const { id, rule, title, announced, startedAt, endedAt } = message.incident;
    return announced.map((severity) => ({
      labels: { alertname: rule, severity, source: "goodput", incident: id },
      annotations: { summary: title, description: formatLines(message).join("\n") },
      startsAt: new Date(startedAt).toISOString(),
      endsAt: new Date(
        message.event === "test" ? message.at + TEST_LIFETIME_MS : (endedAt ?? message.at + ALERT_LIFETIME_MS),
      ).toISOString(),
      generatorURL: message.link,
    }));
  },
};
