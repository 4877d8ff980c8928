export { connect } from "../../brokers";
