import test from "node:test";
import { buildModel } from "../scene/model.js";
import { bounds, within } from "./measuring.js";

const { island, tower, lantern, door, cottage } = buildModel().parts;

test("the lighthouse is as tall as a real one", () => {
  within("the lighthouse's height in metres", bounds([...tower, ...lantern]).size[1], 15, 30);
});

test("a person can walk through the door", () => {
  within("the door's height in metres", bounds(door).size[1], 2, 2.4);
  within("the door's width in metres", bounds(door).size[0], 0.8, 1.4);
});

test("the cottage has one storey", () => {
  within("the cottage's height in metres", bounds(cottage).size[1], 4, 7);
});

test("the island is a rock and not a coast", () => {
  within("the island's length in metres", bounds(island).size[0], 30, 70);
});
