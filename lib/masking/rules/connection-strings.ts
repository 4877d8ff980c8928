// Connection strings that are neither a URL nor a list of named settings.
import { eachMatch, type MaskingRule } from "../rule";

const WORD_WITH_AT = /(?<!\S)[^\s@]{1,1024}@\S{1,1024}/g;
const HOST_AND_MORE = String.raw`[\w.-]{1,255}(?::\d{2,5}\b|\/[A-Za-z])`;
/** Go's `user:password@tcp(host)/db`, and the same with a plain host. */
const GO = new RegExp(
  String.raw`(?:^|[="'(\[,])([\w.-]{1,64}:(?![\\"']|\/\/).{1,256})@(?:[a-z][\w-]{1,20}\(|\/(?!\/)|(?!v?\d+\.\d+\.\d+[/-])${HOST_AND_MORE})`,
  "d",
);
/** Oracle's `user/password@host:port/service`. */
const ORACLE_USER = String.raw`(?:^|thin:|oci8?:|[="'(\[,])([A-Za-z][\w$#]{0,63}\/.{1,256})@`;
const ORACLE = new RegExp(String.raw`${ORACLE_USER}(?:\/\/|\(|tcps?:|(?!v?\d+\.\d+\.\d+[/-])${HOST_AND_MORE})`, "d");
/** With only a name after the "@", it might be a package or an image, so more evidence is needed. */
const ORACLE_ALIAS = new RegExp(`${ORACLE_USER}[A-Za-z]`, "d");
const NAMES_ORACLE = /oracle|sqlplus|sqlldr|(?:ex|im)pdp|rman|ORA-\d|data source=|\bconnect /i;
const WHOLE = /^([A-Za-z][\w$#-]{0,63}[:/](?!\\?\/).{1,256})@(?!(?:main|master|latest|next|v\d+)$)[A-Za-z][\w-]*$/d;
/** No email address has these characters, so this is a password and a host. */
const ODD_PASSWORD = /^([\w.-]{1,64}:[^/:]{0,128}[!#$^*&][^:]{0,128})@[A-Za-z]/d;

export const connectionStrings: MaskingRule = {
  clues: ["@"],
  find(text, report) {
    const namesOracle = NAMES_ORACLE.test(text);
    eachMatch(text, WORD_WITH_AT, ({ 0: word, index }) => {
      const scheme = word.search(/:\\?\/\\?\//);
      if ((scheme >= 0 && scheme < word.indexOf("@")) || word.includes("node_modules")) return;
      const match =
        ORACLE.exec(word) ??
        (namesOracle ? ORACLE_ALIAS.exec(word) : null) ??
        (word.startsWith("jdbc:") ? null : GO.exec(word)) ??
        (word === text ? WHOLE.exec(word) : null) ??
        ODD_PASSWORD.exec(word);
      const [start, end] = match?.indices?.[1] ?? [];
      if (start !== undefined && end !== undefined) report(index + start, index + end);
    });
  },
};
