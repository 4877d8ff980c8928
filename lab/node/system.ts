import type { System } from "../harness/system";

export const nodeSystems: System[] = [];
