export { describeFailure } from "../../brokers/failure";
