import { availableParallelism, cpus } from "node:os";
import { Argument, program } from "commander";
import { answers } from "./answers";
import { cardinality } from "./cardinality";
import { cluster } from "./cluster";
import { deadLetters } from "./dead-letters";
import { model, naming } from "./diagnosis";
import { files } from "./files";
import { forward } from "./forward";
import { ingest } from "./ingest";
import { instrument } from "./instrument";
import { largeGroups } from "./large-groups";
import type { BenchOptions } from "./measure";
import { overload } from "./overload";
import { pages } from "./pages";
import { replay } from "./replay";
import { retention } from "./retention";
import { tailSampling } from "./tail-sampling";

const SUITES = {
  ingest,
  "large-groups": largeGroups,
  overload,
  answers,
  cardinality,
  files,
  pages,
  instrument,
  "dead-letters": deadLetters,
  replay,
  naming,
  model,
  cluster,
  retention,
  forward,
  "tail-sampling": tailSampling,
};

await program
  .name("npm run bench --")
  .addArgument(new Argument("[suite]").choices(Object.keys(SUITES)).default("ingest"))
  .option("--spans <count>", "spans in each case, or dead letters", Number, 1_000_000)
  .option("--seed <number>", "varies the workloads", Number, 1)
  .option("--url <url>", "another OTLP/HTTP traces endpoint to compare with")
  .option("--only <cases>", "the cases to run, between commas", (text) => text.split(","), [] as string[])
  .action((suite: keyof typeof SUITES, options: BenchOptions) => {
    console.log(`${availableParallelism()} × ${cpus()[0]?.model} (${process.arch}), Node ${process.version}`);
    return SUITES[suite](options);
  })
  .parseAsync();
