const express = require("express");
const { buildSchema } = require("graphql");
const { createHandler } = require("graphql-http/lib/use/express");
const { pool } = require("./database");
const { postJson } = require("./http-json");
const { serve } = require("./serve");

const schema = buildSchema(`
  type Product { id: Int!, name: String!, rating: Float }
  type Order { id: String! }
  type Review { stars: Int! }
  type Query { product(id: Int!): Product! }
  type Mutation {
    placeOrder(id: String!): Order!
    addReview(product: Int!, stars: Int!): Review
  }
`);

/** These products have bad data, so the same requests fail in every run. */
const BROKEN = { product: 13, rating: 7, review: 5 };

const rootValue = {
  async product({ id }) {
    const { rows } = await pool.query("SELECT id, name FROM products WHERE id = $1", [id]);
    if (id === BROKEN.product) throw new Error("The product's record cannot be read");
    return {
      ...rows[0],
      async rating() {
        if (id === BROKEN.rating) throw new Error("The rating is not available");
        return (await pool.query("SELECT avg(stars) FROM reviews WHERE product = $1", [id])).rows[0].avg;
      },
    };
  },
  async placeOrder({ id }) {
    await postJson(`${process.env.PAYMENTS_URLS}/charges`, { order: id });
    return { id };
  },
  async addReview({ product, stars }) {
    if (product === BROKEN.review) throw new Error("The review could not be saved");
    await pool.query("INSERT INTO reviews VALUES ($1, $2)", [product, stars]);
    return { stars };
  },
};

const app = express();
app.all("/graphql", createHandler({ schema, rootValue }));
serve(app, () => pool.end());
