export * from "../schema-parts";
