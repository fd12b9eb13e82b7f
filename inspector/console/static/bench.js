// The product that the Teach view is open on, which need not be the one in use.

import { get, post } from "./api.js";

export const bench = {
  product: null, // its number
  path: (path) => `${path}?product=${bench.product}`,
  get: (path) => get(path, { product: bench.product }),
  post: (path, body) => post(bench.path(path), body),
};

/** By product: the job file last chosen to teach it, so that training and starting need no second choice. */
export const jobFiles = new Map();
