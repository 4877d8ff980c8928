import { z } from "zod";
import { JITTERS, type Policy } from "./model";

const limit = (most: number) => z.number().positive().max(most).nullable();

/** The changes to a model that an operator may try. Layers are in the model's order, outermost first. */
export const CHANGES = z.strictObject({
  shed: z.number().min(0).max(1).optional(),
  deadlineMs: limit(1e9).optional(),
  layers: z
    .array(
      z
        .strictObject({
          attempts: z.int().min(1).max(20),
          budget: z.number().min(0).max(100).nullable(),
          backoffMs: z.number().min(0).max(1e9),
          jitter: z.enum(JITTERS),
          timeoutMs: limit(1e9),
          workers: z.int().min(1).max(1e7).nullable(),
          queueLimit: z.int().min(0).max(1e9).nullable(),
          dropsExpired: z.boolean(),
        } satisfies Record<keyof Policy, z.ZodType>)
        .partial(),
    )
    .default([]),
});

export type PolicyChanges = z.infer<typeof CHANGES>;
