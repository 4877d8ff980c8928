// The four applications. Each has a shop that queues orders, and a worker that books them.

import { join } from "node:path";
import type { ServiceOptions } from "../harness/programs";
import { BUILD, buildSystem, type System } from "../harness/system";
import { buildJavaCommand, buildProject } from "../java/jvm";
import { NO_CLOUD_DETECTORS } from "../java/services";
import { TRACING } from "../node/deployment";
import { nodeSystems } from "../node/system";
import { PYTHON_SOURCES } from "../python/services";
import { pythonSystems } from "../python/system";
import { startKafka, startRabbitMq, startRedis, type TrialBroker } from "./brokers";
import type { Programs } from "./programs";

interface WorkerSettings {
  broker: string;
  database: string;
  catalog: string;
  shopPort: number;
  /** Turns on the Java agent's optional spans of connections, commits and rollbacks. */
  transactionSpans: boolean;
}

export interface Consumer {
  name: string;
  build(): Promise<void>;
  startBroker(programs: Programs, home: string): Promise<TrialBroker>;
  describe(role: "shop" | "worker", settings: WorkerSettings): Omit<ServiceOptions, "name">;
}

const JAVA_BUILD = join(BUILD, "java-orders");

const describeSpring = (name: string, profile: string, startBroker: Consumer["startBroker"]): Consumer => ({
  name,
  build: () => buildProject("orders", JAVA_BUILD),
  startBroker,
  describe(role, { broker, database, catalog, shopPort, transactionSpans }) {
    const { host, pathname, username } = new URL(database);
    const agent = `-javaagent:${join(JAVA_BUILD, "dependency", "opentelemetry-javaagent.jar")}`;
    return {
      command: [...buildJavaCommand(JAVA_BUILD), agent, "orders.Application"],
      env: {
        ...NO_CLOUD_DETECTORS,
        OTEL_INSTRUMENTATION_JDBC_DATASOURCE_ENABLED: String(transactionSpans),
        OTEL_INSTRUMENTATION_JDBC_EXPERIMENTAL_TRANSACTION_ENABLED: String(transactionSpans),
        SPRING_PROFILES_ACTIVE: `${role},${profile}`,
        [profile === "kafka" ? "SPRING_KAFKA_BOOTSTRAP_SERVERS" : "SPRING_RABBITMQ_ADDRESSES"]: broker,
        SPRING_DATASOURCE_URL: `jdbc:postgresql://${host}${pathname}`,
        SPRING_DATASOURCE_USERNAME: username,
        CATALOG_URL: catalog,
        PORT: String(shopPort),
      },
    };
  },
});

const celery: Consumer = {
  name: "celery",
  build: () => buildSystem(pythonSystems[0] as System),
  startBroker: startRabbitMq,
  describe(role, { broker, database, catalog, shopPort }) {
    const findProgram = (name: string): string => join(BUILD, "python", "venv", "bin", name);
    const command = {
      shop: [findProgram("gunicorn"), `--bind=127.0.0.1:${shopPort}`, "--no-control-socket", "orders:app"],
      worker: [findProgram("celery"), "--app=orders:celery", "worker", "--concurrency=8"],
    }[role];
    return {
      command: [findProgram("opentelemetry-instrument"), ...command],
      cwd: join(PYTHON_SOURCES, "app"),
      env: { BROKER_URL: broker, DATABASE_URL: database, CATALOG_URL: catalog },
    };
  },
};

const bullmq: Consumer = {
  name: "bullmq",
  build: () => buildSystem(nodeSystems[0] as System),
  startBroker: startRedis,
  describe: (role, { broker, database, catalog, shopPort }) => ({
    command: [process.execPath, "--require", "./isolate.js", ...TRACING, `orders/${role}.js`],
    cwd: join(BUILD, "node"),
    env: {
      // These are the default detectors, less those that ask a cloud.
      OTEL_NODE_RESOURCE_DETECTORS: "env,host,os,process,serviceinstance",
      QUEUE_URL: broker,
      DATABASE_URL: database,
      POOL_SIZE: "12",
      STATEMENT_TIMEOUT_MS: "1000",
      CATALOG_URL: catalog,
      PORT: String(shopPort),
    },
  }),
};

export const CONSUMERS: Consumer[] = [
  describeSpring("spring-amqp", "rabbitmq", startRabbitMq),
  describeSpring("spring-kafka", "kafka", startKafka),
  celery,
  bullmq,
];
