import type { System } from "../harness/system";

export const javaSystems: System[] = [];
