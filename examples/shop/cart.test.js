import assert from "node:assert/strict";
import { test } from "node:test";
import { shipping } from "./cart.js";

test("small order", () => assert.equal(shipping(2000), 499));
test("large order", () => assert.equal(shipping(5000), 0));
