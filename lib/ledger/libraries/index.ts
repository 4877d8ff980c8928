import { aws } from "./aws";
import { awsJava } from "./aws-java";
import { bullmq } from "./bullmq";
import { celery } from "./celery";
import { cockatiel } from "./cockatiel";
import { dotnet } from "./dotnet";
import { envoy } from "./envoy";
import { go } from "./go";
import { grpc } from "./grpc";
import { http } from "./http";
import { hystrix } from "./hystrix";
import { java } from "./java";
import { kafka } from "./kafka";
import type { Library } from "./library";
import { messaging } from "./messaging";
import { node } from "./node";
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
import { sqs } from "./sqs";
import { temporal } from "./temporal";

export const LIBRARIES: Library[] = [
  awsJava,
  aws,
  bullmq,
  celery,
  cockatiel,
  dotnet,
  envoy,
  go,
  grpc,
  http,
  hystrix,
  java,
  kafka,
  messaging,
  node,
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
  sqs,
  temporal,
];
