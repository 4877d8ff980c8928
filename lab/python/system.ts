import type { System } from "../harness/system";

export const pythonSystems: System[] = [];
