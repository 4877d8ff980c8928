// Finds values in Redis commands. Everything after a command's first key is a stored value, a script or a password.
import { forEachMatch, type MaskingRule, type ReportSecret } from "../rule";

const PREFIX = String.raw`\s{0,16}(?:(?:redis|valkey)\W{1,3})?`;
/**
 * Matches the part that is kept, such as `SET cart:1 `. The first argument of most commands is a key, which is an id.
 * For AUTH, ECHO, PING and HELLO, the first argument is already a value.
 */
const UP_TO_VALUES = new RegExp(String.raw`^${PREFIX}(?:(?:auth|echo|ping|hello)\s+|\S+\s+\S+\s+)(?=\S)`, "i");
const COMMAND =
  /^(?:[bhlmprsxz]{0,3}(?:get|set|del|add|rem|pop|push|incr|decr|range|len|scan|exists|expire|ttl|card|move|trim|rank|score|count|insert|read|ack|publish|subscribe)(?:all|ex|nx|x|by|at|float|min|max|bit|range|group|byscore)*|[sz](?:is)?members?|h?keys|hvals|eval(?:sha)?|fcall|auth|hello|ping|echo|multi|exec|(?:un)?watch|unlink|select|config|acl|append|restore|migrate|persist|type|(?:json|ft|ts)\.\w+)$/i;
const FIRST_WORD = new RegExp(String.raw`^${PREFIX}(\S{1,24})\s`, "i");
/**
 * Without `db.system`, text counts as a command only if it cannot be a sentence or SQL. For example, `SET session:1
 * abc` matches, but `set user preferences` and `SET NAMES utf8mb4` do not.
 */
const UNAMBIGUOUS_COMMANDS = [
  new RegExp(
    String.raw`^${PREFIX}(?:p?setex|[hm]?setnx|hm?set|mset|getset|[lr]pushx?|[szx]add|evalsha|config set|acl setuser|json\.set|hello \d auth|set (?=[\w.{}-]{1,128}:\S{1,256} )\S+|set(?= (?!names )\S{1,128} [a-z]{1,64}\d\S{0,256}(?:$| [ep]x ))|auth(?= (?:\S{1,128} )?[a-z]{0,64}\d\S{0,256}$)) `,
    "i",
  ),
  /^(?:AUTH (?!(?:\S{1,128} ){2}|\/|[Ff]ail|[Ee]rror)|(?:EVAL|MIGRATE|APPEND) |SET (?!NAMES|SESSION |LOCAL |GLOBAL |TRANSACTION|ROLE|TIME ZONE|CONSTRAINTS|CHARACTER|SCHEMA|PASSWORD|@|[\w.]{1,128}(?: ?=| TO | ON\b| OFF\b)))/,
];
/** How redis-py and the server quote a command that failed. */
const QUOTED_COMMAND = /Command # \d+ \(([^\n]*)|with args beginning with: ([^\n]*)/g;

export const isRedis = (system: string): boolean => /^(?:redis|valkey)$/i.test(system);

/** Whether a span's name is a command, and not a description such as "cache lookup for user". */
export const startsWithCommand = (name: string): boolean => COMMAND.test(FIRST_WORD.exec(name)?.[1] ?? "");

/**
 * Stock instrumentation writes "?" or "[1 other arguments]" in place of values, and names a pipeline after its
 * commands.
 */
const holdsNoValue = (rest: string): boolean =>
  /^\[\d+ other arguments\]$/.test(rest) ||
  (rest.length < 10_000 && rest.split(/\s+/).every((word) => word === "?" || (word.length < 24 && COMMAND.test(word))));

/** Reports the values in a text that is known to be a Redis statement. */
export function findRedisValues(statement: string, report: ReportSecret): void {
  const start = UP_TO_VALUES.exec(statement)?.[0].length;
  if (start !== undefined && !holdsNoValue(statement.slice(start))) report(start, statement.length);
}

export const redisCommands: MaskingRule = {
  clues: [
    "redis",
    "valkey",
    "set ",
    "setex ",
    "setnx ",
    "push ",
    "pushx ",
    "add ",
    "eval",
    "acl ",
    "hello ",
    "auth ",
    "migrate ",
    "append ",
  ],
  find(text, report) {
    const saysRedis = /^(?:redis|valkey)\W/i.test(text) && startsWithCommand(text);
    if (saysRedis || UNAMBIGUOUS_COMMANDS.some((pattern) => pattern.test(text))) findRedisValues(text, report);
  },
};

export const redisErrors: MaskingRule = {
  clues: ["command # ", "args beginning"],
  find(text, report) {
    forEachMatch(text, QUOTED_COMMAND, ({ 1: command, 2: args = "" }, end) => {
      if (command === undefined) return report(end - args.length, end);
      const start = end - command.length;
      const close = command.lastIndexOf(") of pipeline");
      findRedisValues(close < 0 ? command : command.slice(0, close), (from, to) => report(start + from, start + to));
    });
  },
};
