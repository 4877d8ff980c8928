"use client";

import { useHotkeys } from "react-hotkeys-hook";

/** Every key: what is pressed, how that is written, and what it does. */
export const KEYS = {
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

export function useKey(name: keyof typeof KEYS, action: () => void): void {
  const [keys, written] = KEYS[name];
  // A sign is matched by the character typed, wherever the reader's keyboard has it.
  const isSign = /^\W$/.test(written);
  useHotkeys(
    isSign ? written : keys,
    action,
    {
      preventDefault: true,
      useKey: isSign,
      ignoreModifiers: written === "?" || written === "/",
      enableOnFormTags: name === "palette",
    },
    [action],
  );
}
