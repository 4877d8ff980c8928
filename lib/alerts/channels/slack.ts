import { type ChannelFormat, clipped, formatHeading, formatLines } from "./format";

const SECTION_LIMIT = 3000;

/** `<!channel>` in a span's name must not ring everyone. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const plain = (text: string): object => ({
  type: "section",
  text: { type: "plain_text", text: clipped(text, SECTION_LIMIT), emoji: false },
});

/** An incoming webhook, with Block Kit. */
export const slack: ChannelFormat<"slack"> = {
  takesDigest: true,
  bodyOf: (message) => ({
    text: escaped(clipped(formatHeading(message), SECTION_LIMIT)),
    blocks: [
      ...[formatHeading(message), formatLines(message).join("\n")].filter(Boolean).map(plain),
      { type: "section", text: { type: "mrkdwn", text: `<${escaped(message.link)}|Open in Goodput>` } },
    ],
  }),
};
