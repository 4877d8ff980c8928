import { type ChannelFormat, formatLines } from "./format";

/** Alertmanager resolves an alert by itself at its end. Goodput being down must not look like a recovery. */
const LASTS_MS = 7 * 86_400_000;
const TEST_MS = 60_000;

/** API v2. Labels are an alert's identity, so an incident that gets worse is one alert for each severity. */
export const alertmanager: ChannelFormat<"alertmanager"> = {
  takesDigest: false,
  forgets: true,
  pathOf: (configured) => configured.replace(/(?:\/api\/v2\/alerts)?\/?$/, "/api/v2/alerts"),
  bodyOf(message) {
    const { id, rule, title, announced, startedAt, endedAt } = message.incident;
    return announced.map((severity) => ({
      labels: { alertname: rule, severity, source: "goodput", incident: id },
      annotations: { summary: title, description: formatLines(message).join("\n") },
      startsAt: new Date(startedAt).toISOString(),
      endsAt: new Date(
        message.event === "test" ? message.at + TEST_MS : (endedAt ?? message.at + LASTS_MS),
      ).toISOString(),
      generatorURL: message.link,
    }));
  },
};
