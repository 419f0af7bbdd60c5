import { cottage, door, lampPosition, lantern, tower } from "./buildings.js";
import { design } from "./design.js";
import { boat, boulders, gulls, island, landing, pines } from "./island.js";

/**
 * The checks know the parts by these names.
 * @returns {import("../rig/pack.js").Model}
 */
export const buildModel = () => ({
  lamp: design.lampLit ? lampPosition : null,
  parts: {
    island: island(),
    tower: tower(),
    door: door(),
    lantern: lantern(),
    cottage: cottage(),
    boulders: boulders(design.boulders),
    pines: pines(design.pines),
    landing: design.landing ? landing() : [],
    boat: design.landing ? boat() : [],
    gulls: gulls(design.gulls),
  },
});
