/** The path and the name of each page in the header and the command palette. */
export const PAGES = [
  ["/", "Overview"],
  ["/layers", "Layers"],
  ["/operations", "Operations"],
  ["/uncertain", "Uncertain"],
  ["/dead-letters", "Dead letters"],
  ["/alerts", "Alerts"],
  ["/compare", "Compare"],
  ["/what-if", "What if"],
  ["/coverage", "Coverage"],
] as const;
