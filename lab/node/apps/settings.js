const express = require("express");
const { serve } = require("./serve");

const app = express();
app.get("/v1/settings/:service", (_request, response) => response.json({ banner: "Free delivery" }));
serve(app);
