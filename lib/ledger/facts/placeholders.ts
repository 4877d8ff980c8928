// What programs write when the variable that should hold an id is empty. Taken as an id, such a value would join
// every request that has it into one operation.

/** How each language prints an absent value. These count at the end of a longer id too, as in `order-undefined`. */
const ABSENT = /(?:^|[-_:./#= ])(?:undefined|null|nil|none|nan|<nil>|<null>|\(null\)|\[object object\])$/i;
/** Stand-in words, the nil UUID, and templates that were not filled in. */
const STAND_IN =
  /^(?:\s*|-+|\?+|n\/?a|unknown|unset|missing|empty|default|string|true|false|0{8}(?:-?0{4}){3}-?0{12}|%[sdv]|\$?\{+[ \w.]{0,30}\}+)$/i;
/** What an integer holds before it is set. */
const UNSET_NUMBER = /^(?:0+|-1)$/;

/** For an id that a broker gives, where counting from 0 is usual. */
export const isPlaceholderText = (id: string): boolean => ABSENT.test(id) || STAND_IN.test(id);

export const isPlaceholder = (id: string): boolean => isPlaceholderText(id) || UNSET_NUMBER.test(id);
