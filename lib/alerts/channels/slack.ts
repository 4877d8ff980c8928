import { type ChannelFormat, clipToBytes, formatHeading, formatLines } from "./format";

const SECTION_LIMIT = 3000;

/** `<!channel>` in a span's name must not notify everyone in the channel. */
const escapeMarkup = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const toPlainSection = (text: string): object => ({
  type: "section",
  text: { type: "plain_text", text: clipToBytes(text, SECTION_LIMIT), emoji: false },
});

/** Uses a Slack incoming webhook, with Block Kit. */
export const slack: ChannelFormat<"slack"> = {
  takesDigest: true,
  buildBody: (message) => ({
    text: escapeMarkup(clipToBytes(formatHeading(message), SECTION_LIMIT)),
    blocks: [
      ...[formatHeading(message), formatLines(message).join("\n")].filter(Boolean).map(toPlainSection),
      { type: "section", text: { type: "mrkdwn", text: `<${escapeMarkup(message.link)}|Open in Goodput>` } },
    ],
  }),
};
