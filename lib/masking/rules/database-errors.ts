// Errors in which a database quotes what it was asked to store.
import { isSecretName } from "../names";
import { eachMatch, type MaskingRule } from "../rule";

const FAILING_ROW = /Failing row contains \(([^\n]*)/g;
const POSTGRES_KEY = /Key \((?<columns>[^()\n]{1,256})\)=\((?<values>[^\n]{1,1024}?)\) (?:already|is |conflicts)/dg;
const MYSQL_KEY = /Duplicate entry '(?<values>[^\n]{1,1024}?)' for key '(?<columns>[^'\n]{1,256})'/dg;

export const databaseErrors: MaskingRule = {
  clues: ["failing row", "key (", "duplicate entry"],
  find(text, report) {
    // PostgreSQL gives the whole of a row that breaks a constraint, without the names of its columns.
    eachMatch(text, FAILING_ROW, ({ 1: rest = "" }, end) => {
      const close = rest.lastIndexOf(")");
      report(end - rest.length, close < 0 ? end : end - rest.length + close);
    });
    for (const pattern of [POSTGRES_KEY, MYSQL_KEY])
      eachMatch(text, pattern, ({ groups, indices }) => {
        const values = indices?.groups?.values;
        if (values && groups?.columns?.split(",").some(isSecretName)) report(...values);
      });
  },
};
