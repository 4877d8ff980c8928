// Starts the Spring Boot application in its roles.

import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask } from "../../test/support/postgres";
import { scratchDirectory } from "../../test/support/product";
import { freePort } from "../../test/support/servers";
import type { Service } from "../harness/programs";
import type { Run } from "../harness/run";
import type { UserRequest } from "../harness/users";
import { buildJavaCommand, SOURCES } from "./jvm";

/** One of the four ways to build and run the application. */
export interface Variant {
  boot: 3 | 4;
  tracer: "agent" | "micrometer";
}

interface RoleOptions {
  /** The Spring profiles to add to the role's own. */
  profiles?: string[];
  env?: Record<string, string>;
  version?: string;
  port?: number;
}

export const NO_CLOUD_DETECTORS = {
  OTEL_RESOURCE_PROVIDERS_AWS_ENABLED: "false",
  OTEL_RESOURCE_PROVIDERS_AZURE_ENABLED: "false",
  OTEL_RESOURCE_PROVIDERS_GCP_ENABLED: "false",
};

/** Makes a request such as `GET /prices/:id` or `POST /checkout`. A POST has the id in its body. */
export function makeRequest(origin: string, name: string, id = 0, query = ""): UserRequest {
  const [method, path] = name.split(" ") as [string, string];
  const url = origin + path.replace(":id", String(id)) + query;
  return { name, url, ...(method === "POST" && { body: { id } }) };
}

/** One running JVM. A scenario steers it through files, because reading a file makes no span. */
export class Instance {
  private constructor(
    readonly port: number,
    readonly service: Service,
    private readonly directory: string,
  ) {}

  static async start(
    run: Run,
    { boot, tracer }: Variant,
    role: "shop" | "payments" | "worker",
    { profiles = [], env, version = "1.0.0", port: wantedPort }: RoleOptions = {},
  ): Promise<Instance> {
    const [directory, port] = [scratchDirectory(), wantedPort ?? (await freePort())];
    run.keep({ url: directory, stop: async () => rmSync(directory, { recursive: true }) });
    const service = await run.startService({
      name: role,
      port,
      command: [
        ...buildJavaCommand(run.built),
        ...(tracer === "agent" ? [`-javaagent:${join(run.built, "opentelemetry-javaagent.jar")}`] : []),
        `-Djava.io.tmpdir=${directory}`,
        `-Dcsp.sentinel.log.dir=${directory}`,
        "lab.Application",
      ],
      env: {
        ...NO_CLOUD_DETECTORS,
        OTEL_RESOURCE_ATTRIBUTES: `service.version=${version}`,
        SPRING_PROFILES_ACTIVE: [role, `boot-${boot}`, tracer, ...profiles].join(),
        SERVER_PORT: String(port),
        LAB_DIRECTORY: directory,
        ...env,
      },
    });
    return new Instance(port, service, directory);
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  makeRequest(name: string, id = 0, query = ""): UserRequest {
    return makeRequest(this.url, name, id, query);
  }

  /** Tells the shop where it finds a callee. */
  setAddresses(name: "payments" | "standby" | "refunds", ...callees: { url: string }[]): void {
    this.#writeLines(
      `${name}.addresses`,
      callees.map(({ url }) => url),
    );
  }

  /**
   * Sets the faults of one route or job. An id gets the plan at its remainder by the number of plans. A plan has one
   * word for each try, and its last word repeats. The words are `ok`, `throw`, `slow` (5 s) and an HTTP status.
   */
  setFaults(name: string, ...plans: string[]): void {
    this.#writeLines(`${name}.faults`, plans);
  }

  /** Renames the file into place, so that the JVM never reads half of it. */
  #writeLines(name: string, lines: string[]): void {
    const file = join(this.directory, name);
    writeFileSync(`${file}.new`, lines.join("\n"));
    renameSync(`${file}.new`, file);
  }
}

/** Returns the database's URL, and the environment that points Spring to it. */
export async function startDatabase(run: Run): Promise<{ url: string; env: Record<string, string> }> {
  const url = await run.startPostgres();
  await ask(url, readFileSync(join(SOURCES, "schema.sql"), "utf8"));
  const { host, pathname, username } = new URL(url);
  return {
    url,
    env: { SPRING_DATASOURCE_URL: `jdbc:postgresql://${host}${pathname}`, SPRING_DATASOURCE_USERNAME: username },
  };
}
