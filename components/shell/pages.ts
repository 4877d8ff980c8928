export const PAGES = [
  ["/", "Overview"],
  ["/layers", "Layers"],
  ["/operations", "Operations"],
  ["/uncertain", "Uncertain"],
  ["/dead-letters", "Dead letters"],
  ["/compare", "Compare"],
  ["/coverage", "Coverage"],
] as const;
