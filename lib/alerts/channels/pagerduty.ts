import { type ChannelFormat, clipToBytes, formatHeading, formatLines, isOver } from "./format";

const SUMMARY_LIMIT = 1024;

/** Uses PagerDuty's Events API v2. */
export const pagerduty: ChannelFormat<"pagerduty"> = {
  takesDigest: false,
  buildBody(message, { routingKey }) {
    const { id, severity, rule } = message.incident;
    const key = { routing_key: routingKey, dedup_key: id };
    if (isOver(message)) return { ...key, event_action: "resolve" };
    return {
      ...key,
      event_action: "trigger",
      client: "Goodput",
      client_url: message.link,
      links: [{ href: message.link, text: "Open in Goodput" }],
      payload: {
        summary: clipToBytes(formatHeading(message), SUMMARY_LIMIT),
        source: "goodput",
        severity,
        class: rule,
        timestamp: new Date(message.at).toISOString(),
        custom_details: { details: formatLines(message) },
      },
    };
  },
};
