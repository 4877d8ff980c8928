import { goSystems } from "./go/system";
import type { System } from "./harness/system";
import { javaSystems } from "./java/system";
import { nodeSystems } from "./node/system";
import { pythonSystems } from "./python/system";

export const SYSTEMS: System[] = [...nodeSystems, ...pythonSystems, ...goSystems, ...javaSystems];

export function findSystem(name: string): System {
  const system = SYSTEMS.find((each) => each.name === name);
  if (!system) throw new Error(`There is no system "${name}". Use --list to see them.`);
  return system;
}
