import { aws } from "./aws";
import { awsJava } from "./aws-java";
import { bullmq } from "./bullmq";
import { celery } from "./celery";
import { cockatiel } from "./cockatiel";
import { connections } from "./connections";
import { dotnet } from "./dotnet";
import { envoy } from "./envoy";
import { go } from "./go";
import { graphql } from "./graphql";
import { grpc } from "./grpc";
import { http } from "./http";
import { hystrix } from "./hystrix";
import { java } from "./java";
import { jdbc } from "./jdbc";
import { kafka } from "./kafka";
import type { Library } from "./library";
import { llm } from "./llm";
import { messaging } from "./messaging";
import { micrometer } from "./micrometer";
import { node } from "./node";
import { nservicebus } from "./nservicebus";
import { opossum } from "./opossum";
import { polly } from "./polly";
import { pubsub } from "./pubsub";
import { python } from "./python";
import { rabbitmq } from "./rabbitmq";
import { redis } from "./redis";
import { resilience4j } from "./resilience4j";
import { sentinel } from "./sentinel";
import { serviceBus } from "./service-bus";
import { sidekiq } from "./sidekiq";
import { spring } from "./spring";
import { sql } from "./sql";
import { sqs } from "./sqs";
import { temporal } from "./temporal";
import { webFrameworks } from "./web-frameworks";

/** The first library that matches wins, so the general patterns of `connections` come last. */
export const LIBRARIES: Library[] = [
  awsJava,
  aws,
  bullmq,
  celery,
  cockatiel,
  dotnet,
  envoy,
  go,
  graphql,
  grpc,
  http,
  hystrix,
  java,
  jdbc,
  kafka,
  llm,
  messaging,
  micrometer,
  node,
  nservicebus,
  opossum,
  polly,
  pubsub,
  python,
  rabbitmq,
  redis,
  resilience4j,
  sentinel,
  serviceBus,
  sidekiq,
  spring,
  sql,
  sqs,
  temporal,
  webFrameworks,
  connections,
];
