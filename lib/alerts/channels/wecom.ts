import { type ChannelFormat, clipToBytes, formatHeading, formatLines } from "./format";

const CONTENT_LIMIT = 2048;
/** These codes mean "busy" and "over the rate limit". */
const TEMPORARY_CODES = [-1, 45009];

/** Uses a WeCom group robot. Messages are plain text, because WeCom's Markdown has no way to escape characters. */
export const wecom: ChannelFormat<"wecom"> = {
  takesDigest: true,
  buildBody(message) {
    // Even in plain text, <@name> mentions someone.
    const words = [formatHeading(message), ...formatLines(message)].join("\n").replaceAll("<@", "< @");
    return {
      msgtype: "text",
      text: { content: `${clipToBytes(words, CONTENT_LIMIT - 1 - message.link.length)}\n${message.link}` },
    };
  },
  findRefusal(answer) {
    const { errcode } = JSON.parse(answer) as { errcode: number };
    return errcode
      ? { cause: `it answered with error code ${Number(errcode)}`, final: !TEMPORARY_CODES.includes(errcode) }
      : undefined;
  },
};
