import type { System } from "../harness/system";

export const goSystems: System[] = [];
