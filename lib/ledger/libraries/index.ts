import { aws } from "./aws";
import { dotnet } from "./dotnet";
import { envoy } from "./envoy";
import { go } from "./go";
import { grpc } from "./grpc";
import { http } from "./http";
import { java } from "./java";
import type { Library } from "./library";
import { node } from "./node";
import { opossum } from "./opossum";
import { polly } from "./polly";
import { python } from "./python";
import { resilience4j } from "./resilience4j";

export const LIBRARIES: Library[] = [
  aws,
  dotnet,
  envoy,
  go,
  grpc,
  http,
  java,
  node,
  opossum,
  polly,
  python,
  resilience4j,
];
