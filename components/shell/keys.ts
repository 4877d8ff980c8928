"use client";

import { useHotkeys } from "react-hotkeys-hook";

/** Every keyboard shortcut: the keys to press, how the help writes them, and what the shortcut does. */
export const SHORTCUTS = {
  palette: ["mod+k", "Ctrl or ⌘ K", "Open the command palette"],
  search: ["slash", "/", "Search"],
  help: ["shift+slash", "?", "List these keys"],
  "/": ["g>o", "g then o", "Go to the overview"],
  "/layers": ["g>l", "g then l", "Go to layers"],
  "/operations": ["g>p", "g then p", "Go to operations"],
  "/uncertain": ["g>u", "g then u", "Go to uncertain outcomes"],
  "/dead-letters": ["g>d", "g then d", "Go to dead letters"],
  "/alerts": ["g>a", "g then a", "Go to alerts"],
  "/what-if": ["g>w", "g then w", "Go to what if"],
  "/compare": ["g>c", "g then c", "Go to compare"],
  "/coverage": ["g>v", "g then v", "Go to coverage"],
  pause: ["period", ".", "Pause or resume"],
  zoomOut: ["minus", "-", "Zoom out"],
  earlier: ["bracketleft", "[", "Move the window earlier"],
  later: ["bracketright", "]", "Move the window later"],
  zone: ["z", "z", "Switch between UTC and local time"],
  theme: ["t", "t", "Switch between light and dark"],
} as const;

export function useShortcut(name: keyof typeof SHORTCUTS, action: () => void): void {
  const [keys, label] = SHORTCUTS[name];
  // A punctuation key is matched by the character that it types, because its position depends on the keyboard layout.
  const isPunctuation = /^\W$/.test(label);
  useHotkeys(
    isPunctuation ? label : keys,
    action,
    {
      preventDefault: true,
      useKey: isPunctuation,
      ignoreModifiers: label === "?" || label === "/",
      enableOnFormTags: name === "palette",
    },
    [action],
  );
}
