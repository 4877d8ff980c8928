"use client";

import { Command } from "cmdk";
import { type ReactNode, useState } from "react";
import { FILTERS } from "../view/href";
import { useOpenPage } from "../view/link";
import { useSettings } from "../view/settings";
import { PRESETS } from "../view/time-picker";
import { Modal } from "./modal";
import { PAGES } from "./pages";

export type PaletteAction = [label: string, run: () => void];

export function CommandPalette({ actions, onClose }: { actions: PaletteAction[]; onClose(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const go = useOpenPage();
  const { navigate } = useSettings();
  const allActions: PaletteAction[] = [
    ...PAGES.map(([path, name]): PaletteAction => [`Go to ${name}`, () => go(path)]),
    ["Operations with the most attempts", () => go("/operations", { sort: "attempts" })],
    ["Operations with duplicate effects", () => go("/operations", { with: "duplicateEffects" })],
    ...Object.entries(PRESETS).map(
      ([length, words]): PaletteAction => [
        `Show the last ${words}`,
        () => navigate({ from: `now-${length}`, to: null }),
      ],
    ),
    ["Clear all filters", () => navigate(Object.fromEntries(FILTERS.map((filter) => [filter, null])))],
    ...actions,
  ];
  const words = typed.toLowerCase().split(" ");
  const matching = allActions.filter(([label]) => words.every((word) => label.toLowerCase().includes(word)));
  if (typed.trim()) matching.push([`Search for “${typed.trim()}”`, () => go("/search", { q: typed.trim() })]);

  return (
    <Modal title="Commands" onClose={onClose}>
      <Command label="Commands" shouldFilter={false}>
        <Command.Input
          className="field w-full"
          placeholder="Type a command, or paste an id"
          value={typed}
          onValueChange={setTyped}
        />
        <Command.List className="mt-2 max-h-80 overflow-y-auto">
          {matching.map(([label, run]) => (
            <Command.Item
              key={label}
              className="choice"
              onSelect={() => {
                onClose();
                run();
              }}
            >
              {label}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
