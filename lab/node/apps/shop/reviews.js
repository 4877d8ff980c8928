const { postJson } = require("../http-json");

const RATING = "query ProductRating($id: Int!) { product(id: $id) { name rating } }";
const ADD_REVIEW = "mutation AddReview($id: Int!, $stars: Int!) { addReview(product: $id, stars: $stars) { stars } }";

const askCatalog = (/** @type {object} */ body) => postJson(`${process.env.CATALOG_URL}/graphql`, body);

/** @param {import("express").Express} app */
exports.addReviewRoutes = (app) => {
  app.get("/products/:id/rating", async (request, response) => {
    const variables = { id: Number(request.params.id) };
    const { data, errors } = await askCatalog({ operationName: "ProductRating", query: RATING, variables });
    if (!data) throw new Error(errors[0].message);
    response.json(data.product);
  });

  app.post("/products/:id/reviews", async (request, response) => {
    const variables = { id: Number(request.params.id), stars: request.body.stars };
    const { data, errors } = await askCatalog({ operationName: "AddReview", query: ADD_REVIEW, variables });
    if (errors) throw new Error(errors[0].message);
    response.status(201).json(data.addReview);
  });
};
