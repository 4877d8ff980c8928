import { goSystems } from "./go/system";
import type { System } from "./harness/system";
import { javaSystems } from "./java/system";
import { nodeSystems } from "./node/system";
import { pythonSystems } from "./python/system";

export const SYSTEMS: System[] = [...nodeSystems, ...pythonSystems, ...goSystems, ...javaSystems];
