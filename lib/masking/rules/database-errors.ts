// Finds secrets in errors where a database quotes the values that it was asked to store.
import { isSecretName } from "../names";
import { forEachMatch, type MaskingRule } from "../rule";

const FAILING_ROW = /Failing row contains \(([^\n]*)/g;
/** Matches `Key (api_key)=(abc) already exists`. */
const POSTGRES_KEY = /Key \((?<columns>[^()\n]{1,256})\)=\((?<values>[^\n]{1,1024}?)\) (?:already|is |conflicts)/dg;
/** Matches `Duplicate entry 'abc' for key 'users.api_key'`. */
const MYSQL_KEY = /Duplicate entry '(?<values>[^\n]{1,1024}?)' for key '(?<columns>[^'\n]{1,256})'/dg;

export const databaseErrors: MaskingRule = {
  clues: ["failing row", "key (", "duplicate entry"],
  find(text, report) {
    // PostgreSQL quotes the whole row that breaks a constraint. It gives no column names, so every value is masked.
    forEachMatch(text, FAILING_ROW, ({ 1: rest = "" }, end) => {
      const close = rest.lastIndexOf(")");
      report(end - rest.length, close < 0 ? end : end - rest.length + close);
    });
    for (const pattern of [POSTGRES_KEY, MYSQL_KEY])
      forEachMatch(text, pattern, ({ groups, indices }) => {
        const values = indices?.groups?.values;
        if (values && groups?.columns?.split(",").some(isSecretName)) report(...values);
      });
  },
};
