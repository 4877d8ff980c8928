import { forEachMatch, type MaskingRule } from "../rule";

/** Matches from the "@" onwards, and captures the local part by looking behind. */
const EMAIL = /@(?<=([\p{L}\d_][\p{L}\d._%+'-]{0,63})@)[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,8}\.\p{L}{2,24}/gu;
/** Matches a package's version (`@5.1.0`), an image's scale (`@2x.png`), or a file in a stack trace. */
const NOT_A_DOMAIN = /^@(?:v?\d+\.\d+\.|\dx\.)|\.[cm]?[jt]sx?$/;
/** Matches a RabbitMQ or Celery node, the user `git`, or a URL's user that is already masked. */
const NOT_A_PERSON = /^(?:rabbit|celery|git)$|masked-[\da-f]{16}$/;

export const emails: MaskingRule = {
  clues: ["@"],
  find(text, report) {
    forEachMatch(text, EMAIL, ({ 0: domain, 1: local = "", index }, end) => {
      // The first letter may be the prefix of a string literal, as in N'ann@example.com'.
      const prefix = /^[bruEN]'/.test(local) ? 2 : 0;
      if (!NOT_A_DOMAIN.test(domain) && !NOT_A_PERSON.test(local)) report(index - local.length + prefix, end, "email");
    });
  },
};
