export { startKafkaBroker } from "../../test/support/kafka/broker";
