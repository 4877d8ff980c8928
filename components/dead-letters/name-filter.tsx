"use client";

import type { ReactNode } from "react";
import { useSettings } from "../view/settings";

interface NameFilterProps {
  setting: "queue" | "actor";
  label: string;
  /** The text of the choice that filters nothing. */
  all: string;
  names: string[];
}

/** A list of queues or of people, which filters the page by the chosen one. */
export function NameFilter({ setting, label, all, names }: NameFilterProps): ReactNode {
  const { settings, navigate } = useSettings();
  const chosen = settings[setting];
  return (
    <select
      aria-label={label}
      className="field max-w-40 sm:max-w-64"
      value={chosen ?? ""}
      onChange={({ target }) => navigate({ [setting]: target.value || null })}
    >
      <option value="">{all}</option>
      {[...new Set([...names, ...(chosen ? [chosen] : [])])].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}
