import { type ChannelFormat, clipped, formatHeading, formatLines } from "./format";

const CONTENT_LIMIT = 2048;
/** Busy, and over the rate limit. */
const PASSING = [-1, 45009];

/** A group robot. Text, as its Markdown has no way to escape anything. */
export const wecom: ChannelFormat<"wecom"> = {
  takesDigest: true,
  bodyOf(message) {
    // In text too, <@name> mentions someone.
    const words = [formatHeading(message), ...formatLines(message)].join("\n").replaceAll("<@", "< @");
    return {
      msgtype: "text",
      text: { content: `${clipped(words, CONTENT_LIMIT - 1 - message.link.length)}\n${message.link}` },
    };
  },
  refusalIn(answer) {
    const { errcode } = JSON.parse(answer) as { errcode: number };
    return errcode
      ? { cause: `it answered with error code ${Number(errcode)}`, final: !PASSING.includes(errcode) }
      : undefined;
  },
};
