// Finds secrets on a command line, which comes as one text or as an array of arguments.
import { isSecretName } from "../names";
import { forEachMatch, type MaskingRule, matchFrom } from "../rule";
import { isPlaceholder, readQuoted } from "../values";

/** The short flags that take a secret. They are listed by program, because `-p` is a port in most other programs. */
const SHORT_FLAGS: [program: string, flag: RegExp][] = [
  ["mysql[a-z]{0,8}|mariadb(?:-dump)?|mongo(?:sh|dump|restore|export|import)?|sshpass|login|cqlsh|7z", /^-p/],
  ["(?:redis|valkey)-cli", /^-a/],
  ["sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip", /^-P/],
  ["ldap[a-z]{3,6}", /^-w/],
  ["curl", /^-[uUb]/],
];
const PROGRAM = String.raw`\b(?:${SHORT_FLAGS.map(([program]) => `(${program})`).join("|")})(?:\.exe)?(?=[\s"',\\]|$)`;
const PROGRAM_ARGUMENT = new RegExp(`${PROGRAM}$`);
const FLAG = String.raw`(?<=^|[\s"'[,])--?[A-Za-z][\w.-]{0,80}`;
const PROGRAM_OR_FLAG = new RegExp(`${FLAG}|${PROGRAM}|\n`, "g");
/** Zipkin and Jaeger send an array of arguments as JSON text, and Java prints an array with commas. */
const BETWEEN_ARGUMENTS = /(?:\\{0,15}["'])?,\s{0,16}|[ \t]{1,16}/y;
const ARGUMENT = /\S*/y;

const findSecretShortFlag = (program: RegExpExecArray | null): RegExp | undefined =>
  SHORT_FLAGS[program?.slice(1).findIndex(Boolean) ?? -1]?.[1];

/** `--user` takes a secret only in the form `name:password`. */
const takesSecret = (flag: string, value: string): boolean =>
  /^(?:-u|--(?:proxy-)?user)$/.test(flag) ? /^[^:]*[^\d:]:./.test(value) : isSecretName(flag);

const isValue = (argument: string): boolean => !isPlaceholder(argument) && !/^--[a-z]|^-[a-zA-Z]$/.test(argument);

/**
 * For each argument, returns the position at which its secret starts, or undefined if it has no secret. For example,
 * `["mysql", "-pabc", "--token", "xyz"]` gives `[undefined, 2, undefined, 0]`.
 */
export function findSecretStarts(args: string[]): (number | undefined)[] {
  let shortFlag: RegExp | undefined;
  return args.map((argument, at) => {
    const previous = args[at - 1] ?? "";
    const followsFlag =
      /^--?[A-Za-z][\w.-]{0,80}$/.test(previous) &&
      ((previous.length === 2 && shortFlag?.test(previous)) || takesSecret(previous, argument));
    if (followsFlag && isValue(argument)) return 0;
    shortFlag = findSecretShortFlag(PROGRAM_ARGUMENT.exec(argument)) ?? shortFlag;
    if (argument.length > 2 && shortFlag?.test(argument)) return 2;
    const name = /^-[\w.-]{1,80}=/.exec(argument)?.[0];
    return name && takesSecret(name.slice(0, -1), argument) && isValue(argument.slice(name.length))
      ? name.length
      : undefined;
  });
}

export const commands: MaskingRule = {
  clues: [" -", '"-', "'-", "[-", ",-"],
  find(text, report) {
    let shortFlag: RegExp | undefined;
    forEachMatch(text, PROGRAM_OR_FLAG, (match, end) => {
      const [flag] = match;
      if (flag[0] !== "-") {
        shortFlag = findSecretShortFlag(match);
        return end;
      }
      const isShort = shortFlag?.test(flag) === true;
      const between = matchFrom(text, BETWEEN_ARGUMENTS, end)?.[0];
      const attached = isShort && (flag.length > 2 || between === undefined);
      if (!attached && between === undefined) return end;
      const at = attached ? match.index + 2 : end + (between as string).length;
      const preview = text.slice(at, at + 80).split(/\s/, 1)[0] as string;
      if (!isValue(preview) || !(isShort || takesSecret(flag, preview))) return end;
      const quoted = readQuoted(text, at);
      const word = quoted ? text.slice(quoted.start, quoted.end) : (matchFrom(text, ARGUMENT, at)?.[0] as string);
      // In a list, the argument is followed by the list's own punctuation.
      const inList = /["'[,]/.test(text[match.index - 1] ?? "") || between?.includes(",");
      const secret = !quoted && inList ? word.replace(/\\?["'](?:[,\]].*)?$|[,\]]$/, "") : word;
      if (!isValue(secret)) return at + secret.length;
      const start = quoted?.start ?? at;
      report(start, start + secret.length);
      return quoted?.next ?? start + secret.length;
    });
  },
};
