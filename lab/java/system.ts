import type { System } from "../harness/system";
import { describeApplication } from "./application";
import { buildProject } from "./jvm";
import { calls } from "./scenarios/calls";
import { database } from "./scenarios/database";
import { hangUps } from "./scenarios/hang-ups";
import { healthy } from "./scenarios/healthy";
import { jobs } from "./scenarios/jobs";
import { slow } from "./scenarios/slow";
import { tagged } from "./scenarios/tagged";
import type { Variant } from "./services";

function describeSystem(variant: Variant, extraScenarios: System["scenarios"] = {}): System {
  const { boot, tracer } = variant;
  const profiles = [`boot-${boot}`, tracer === "agent" ? "agent" : `micrometer-${boot}`];
  return {
    name: `java-${boot}-${tracer}`,
    build: (directory) => buildProject("app", directory, profiles),
    application: describeApplication(variant),
    scenarios: {
      healthy: healthy(variant),
      calls: calls(variant),
      slow: slow(variant),
      database: database(variant),
      "hang-ups": hangUps(variant),
      jobs: jobs(variant),
      ...extraScenarios,
    },
  };
}

const describeTaggedSystem = (variant: Variant): System => describeSystem(variant, { tagged: tagged(variant) });

export const javaSystems: System[] = [
  describeTaggedSystem({ boot: 3, tracer: "agent" }),
  describeSystem({ boot: 3, tracer: "micrometer" }),
  describeSystem({ boot: 4, tracer: "agent" }),
  describeTaggedSystem({ boot: 4, tracer: "micrometer" }),
];
