export const PAGES = [
  ["/", "Overview"],
  ["/layers", "Layers"],
  ["/operations", "Operations"],
  ["/uncertain", "Uncertain"],
  ["/compare", "Compare"],
] as const;
