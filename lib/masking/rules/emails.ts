import { eachMatch, type MaskingRule } from "../rule";

const EMAIL = /@(?<=([\p{L}\d_][\p{L}\d._%+'-]{0,63})@)[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,8}\.\p{L}{2,24}/gu;
/** A package's version, an image's scale, or a file in a stack trace. */
const NOT_A_DOMAIN = /^@(?:v?\d+\.\d+\.|\dx\.)|\.[cm]?[jt]sx?$/;
/** A node of RabbitMQ or Celery, or a URL's user that is masked already. */
const NOT_A_PERSON = /^(?:rabbit|celery|git)$|masked-[\da-f]{16}$/;

export const emails: MaskingRule = {
  clues: ["@"],
  find(text, report) {
    eachMatch(text, EMAIL, ({ 0: domain, 1: local = "", index }, end) => {
      // The letter is the prefix of a string, as in N'ann@example.com'.
      const prefix = /^[bruEN]'/.test(local) ? 2 : 0;
      if (!NOT_A_DOMAIN.test(domain) && !NOT_A_PERSON.test(local)) report(index - local.length + prefix, end, "email");
    });
  },
};
