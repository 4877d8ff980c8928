export const PAGES = [
  ["/", "Overview"],
  ["/layers", "Layers"],
  ["/operations", "Operations"],
  ["/uncertain", "Uncertain"],
  ["/compare", "Compare"],
  ["/coverage", "Coverage"],
] as const;
