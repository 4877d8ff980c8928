// Finds passwords in connection strings that are neither a URL nor a list of named settings.
import { forEachMatch, type MaskingRule } from "../rule";

const WORD_WITH_AT = /(?<!\S)[^\s@]{1,1024}@\S{1,1024}/g;
const HOST_AND_MORE = String.raw`[\w.-]{1,255}(?::\d{2,5}\b|\/[A-Za-z])`;
/** Matches Go's `user:password@tcp(host)/db`, and the same form with a plain host. */
const GO = new RegExp(
  String.raw`(?:^|[="'(\[,])([\w.-]{1,64}:(?![\\"']|\/\/).{1,256})@(?:[a-z][\w-]{1,20}\(|\/(?!\/)|(?!v?\d+\.\d+\.\d+[/-])${HOST_AND_MORE})`,
  "d",
);
/** Oracle's `user/password@host:port/service`. */
const ORACLE_USER = String.raw`(?:^|thin:|oci8?:|[="'(\[,])([A-Za-z][\w$#]{0,63}\/.{1,256})@`;
const ORACLE = new RegExp(String.raw`${ORACLE_USER}(?:\/\/|\(|tcps?:|(?!v?\d+\.\d+\.\d+[/-])${HOST_AND_MORE})`, "d");
/** Matches `user/password@alias`. That could also be a package or an image, so the text must mention Oracle too. */
const ORACLE_ALIAS = new RegExp(`${ORACLE_USER}[A-Za-z]`, "d");
const MENTIONS_ORACLE = /oracle|sqlplus|sqlldr|(?:ex|im)pdp|rman|ORA-\d|data source=|\bconnect /i;
/**
 * Matches a text that is nothing but `user/password@alias` or `user:password@host`. It skips `actions/checkout@main`.
 */
const WHOLE_TEXT =
  /^([A-Za-z][\w$#-]{0,63}[:/](?!\\?\/).{1,256})@(?!(?:main|master|latest|next|v\d+)$)[A-Za-z][\w-]*$/d;
/**
 * Matches text such as `app:pa$$word@db`. No email address has these characters, so the text is a password and a host.
 */
const PASSWORD_WITH_SYMBOL = /^([\w.-]{1,64}:[^/:]{0,128}[!#$^*&][^:]{0,128})@[A-Za-z]/d;

export const connectionStrings: MaskingRule = {
  clues: ["@"],
  find(text, report) {
    const mentionsOracle = MENTIONS_ORACLE.test(text);
    forEachMatch(text, WORD_WITH_AT, ({ 0: word, index }) => {
      const scheme = word.search(/:\\?\/\\?\//);
      if ((scheme >= 0 && scheme < word.indexOf("@")) || word.includes("node_modules")) return;
      const match =
        ORACLE.exec(word) ??
        (mentionsOracle ? ORACLE_ALIAS.exec(word) : null) ??
        (word.startsWith("jdbc:") ? null : GO.exec(word)) ??
        (word === text ? WHOLE_TEXT.exec(word) : null) ??
        PASSWORD_WITH_SYMBOL.exec(word);
      const [start, end] = match?.indices?.[1] ?? [];
      if (start !== undefined && end !== undefined) report(index + start, index + end);
    });
  },
};
