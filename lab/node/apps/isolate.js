// The build directory is inside Goodput's own, and Node looks for a missing package in every directory above. So a
// library's optional dependency could come from Goodput's node_modules. This file ends the search here.

const Module = require("node:module");

const listPaths = Module._nodeModulePaths;
Module._nodeModulePaths = (from) => listPaths(from).filter((path) => path.startsWith(`${__dirname}/`));
