// Works out what a database call does from its statement. Any statement that is not listed here may write.

const SQL_READ = /^\(*\s*(?:select|with|show)\b/i;
const SQL_WRITE = /\b(?:insert|(?<!for (?:no key )?)update|delete|merge|into|call|exec(?:ute)?)\b/i;
const SESSION =
  /^(?:begin|start transaction|rollback|savepoint|release savepoint|set (?:session|local|transaction|names|autocommit|search_path|time zone))\b[^;]*;?$/i;
/**
 * The words that may stand before a parenthesis in a read-only query. Any other word there is a function, which may
 * write.
 */
const READ_ONLY_WORDS = new Set(
  `select from join lateral where and or not in exists on using as by having over partition filter union all any some
  values when then else case distinct limit offset top with between like is count sum min max avg coalesce nullif cast
  lower upper length trim concat substring round abs now date date_trunc extract row_number rank array_agg string_agg
  json_agg jsonb_agg json_build_object jsonb_build_object unnest greatest least ifnull isnull version`.split(/\s+/),
);
const COMMAND_READS: Record<string, RegExp> = {
  redis:
    /^(?:m?get|hm?get|hgetall|h?exists|hkeys|hvals|[hlx]len|p?ttl|type|[hsz]?scan|lrange|lindex|smembers|sismember|[sz]card|z(?:rev)?range\w*|zscore|ping|info|hello|auth|select)(?:\s|$)/i,
  memcached: /^gets?(?:\s|$)/i,
  mongodb: /^(?:mongo(?:db|ose)\.(?:\w+\.)?)?(?:find(?:One|ById)?|count(?:Documents)?|distinct|getMore)(?:\s|$)/,
};

/** Removes comments and string literals, because they may hold any word. A comment that is not closed stays. */
const stripCommentsAndLiterals = (statement: string): string =>
  statement
    .replace(/'(?:[^']|'')*'|\/\*[\s\S]*?(?:\*\/|($))|--[^\n]*/g, (found, unclosed) =>
      unclosed === undefined ? " " : found,
    )
    .trim();

function sqlOnlyReads(text: string): boolean {
  if (SESSION.test(text)) return true;
  if (!SQL_READ.test(text) || SQL_WRITE.test(text) || /;\s*\S/.test(text)) return false;
  const called = Array.from(text.matchAll(/\b(\w+)["`\]]?\s*\(/g), ([, name = ""]) => name.toLowerCase());
  return called.every((name) => READ_ONLY_WORDS.has(name));
}

/** If there is no statement, the span's name is used instead, without a prefix such as `pg.query:`. */
export function onlyReads(database: string | null, name: string, statement: string | undefined): boolean {
  const commands = database !== null && Object.hasOwn(COMMAND_READS, database) ? COMMAND_READS[database] : undefined;
  if (commands) {
    // A pipeline's span is named after all its commands, and its statement has a line for each.
    const [first = "", ...rest] = name.replace(/^redis-/, "").split(" ");
    const lines = statement?.includes("\n") ? statement.split("\n") : [];
    return [first, ...rest.filter((word) => /^[A-Z]+$/.test(word)), ...lines].every((each) => commands.test(each));
  }
  return (
    (database !== null || statement !== undefined) &&
    sqlOnlyReads(stripCommentsAndLiterals(statement ?? name.replace(/^[\w.]+:/, "")))
  );
}

/** A database undoes all of a single statement that fails, but not all of a batch, a script or a procedure. */
export function isAtomic(name: string, statement: string | undefined): boolean {
  const text = stripCommentsAndLiterals(statement ?? name.replace(/^[\w.]+:/, ""));
  return /^(?:insert|update|delete|merge)(?:\s|$)/i.test(text) && !/;\s*\S/.test(text) && !/^batch/i.test(name);
}

export const isCommit = (name: string, statement: string | undefined): boolean =>
  /(?:^|[.:])commit(?:$|[\s;])/i.test(statement ?? name);

/** Returns what a statement does to its transaction. A rollback to a savepoint, or one that starts anew, is none of these. */
export function readTransactionControl(
  name: string,
  statement: string | undefined,
): "begin" | "commit" | "rollback" | undefined {
  const text = stripCommentsAndLiterals(statement ?? name);
  if (/^(?:begin|start transaction)\b[^;]*;?$/i.test(text)) return "begin";
  if (/^rollback(?: work| transaction)?\s*;?$/i.test(text)) return "rollback";
  return isCommit(name, statement) ? "commit" : undefined;
}
