import { z } from "zod";
import { FINDING_KINDS, MEASURE_NAMES } from "../config/alert-names";
import { queryDiagnosis } from "../findings/findings";
import { CHANGES } from "../model/changes";
import { findMismatch } from "../model/mismatch";
import { applyChanges } from "../model/model";
import { runScaled } from "../model/scale";
import { queryModel } from "../model/what-if";
import { BadRequestError, choiceSchema, PARAMETERS, toSelection } from "../queries/core/parameters";
import { splitUncertain } from "../queries/operations/in-flight";
import { estimateResubmits } from "../queries/resubmits/estimate";
import { check } from "../report/check";
import { REPORT_FORMATS, renderReport } from "../report/formats";
import { queryReport } from "../report/report";
import { bodySchema, defineRequest } from "./request";

const SELECTION = PARAMETERS.selection.shape;
const limits = z.partialRecord(z.enum(MEASURE_NAMES), z.number()).default({});

export const DIAGNOSIS_REQUESTS = {
  findings: defineRequest("GET /api/findings", "Findings and forecasts", z.object(SELECTION), (app, input, now) =>
    queryDiagnosis(app, toSelection(input, now), now),
  ),
  resubmits: defineRequest(
    "GET /api/resubmits",
    "An estimate of the operations that are users trying again",
    z.object(SELECTION),
    (app, input, now) => estimateResubmits(app, toSelection(input, now), now),
  ),
  uncertain: defineRequest(
    "GET /api/uncertain",
    "How many uncertain operations need a decision, and how many are still in flight",
    z.object(SELECTION),
    ({ store }, input, now) => splitUncertain(store, toSelection(input, now), now),
  ),
  whatIf: defineRequest(
    "POST /api/what-if",
    "Model a window under other settings",
    bodySchema({ ...SELECTION, changes: CHANGES.prefault({}) }),
    async (app, { changes, ...input }, now) => {
      const seeded = await queryModel(app, toSelection(input, now), now);
      if (!seeded) throw new BadRequestError("no operation started in this window, so there is nothing to model");
      try {
        const asItWas = runScaled(seeded.model);
        const mismatch = findMismatch(seeded, asItWas);
        return {
          ...seeded,
          asItWas,
          mismatch,
          changed: mismatch ? null : runScaled(applyChanges(seeded.model, changes)),
        };
      } catch (error) {
        throw error instanceof RangeError ? new BadRequestError(error.message) : error;
      }
    },
  ),
  report: defineRequest(
    "GET /api/report",
    "A postmortem, as a file",
    z.object({ ...SELECTION, format: choiceSchema(REPORT_FORMATS).default("html") }),
    async (app, { format, estimated = format !== "json", ...input }, now) => ({
      format,
      chunks: [renderReport(format, await queryReport(app, toSelection({ ...input, estimated }, now), now))],
    }),
  ),
  check: defineRequest(
    "POST /api/check",
    "Hold a window to limits",
    bodySchema({
      ...SELECTION,
      max: limits,
      min: limits,
      failOn: z.array(choiceSchema([...FINDING_KINDS, "any"])).default([]),
    }),
    (app, { max, min, failOn, estimated = true, ...input }, now) =>
      check(app, toSelection({ ...input, estimated }, now), { max, min, failOn }, now),
  ),
};
