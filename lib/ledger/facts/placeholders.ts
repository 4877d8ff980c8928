// A placeholder is what a program writes when the variable that should hold an id is empty. If such a value were taken
// as an id, it would join every request that has it into one operation.

/**
 * How each language prints an absent value. These words also match at the end of a longer id, as in `order-undefined`.
 */
const ABSENT = /(?:^|[-_:./#= ])(?:undefined|null|nil|none|nan|<nil>|<null>|\(null\)|\[object object\])$/i;
/** Stand-in words, the nil UUID, and templates that were not filled in. */
const STAND_IN =
  /^(?:\s*|-+|\?+|n\/?a|unknown|unset|missing|empty|default|string|true|false|0{8}(?:-?0{4}){3}-?0{12}|%[sdv]|\$?\{+[ \w.]{0,30}\}+)$/i;
/** What an integer holds before it is set. */
const UNSET_NUMBER = /^(?:0+|-1)$/;

/** Tests an id that a broker gives. Numbers are accepted, because brokers often count from 0. */
export const isPlaceholderText = (id: string): boolean => ABSENT.test(id) || STAND_IN.test(id);

export const isPlaceholder = (id: string): boolean => isPlaceholderText(id) || UNSET_NUMBER.test(id);
