/** Joins the parts of an error with colons, and leaves out any that another part already says. */
export function joinDistinct(parts: (string | null | undefined)[]): string {
  const distinct = parts.filter((part, at): part is string => Boolean(part) && parts.indexOf(part) === at);
  return distinct.filter((part) => !distinct.some((other) => other !== part && other.includes(part))).join(": ");
}
